"""Acute, scalene and incongruent triangles on marked vertices of a regular polygon, by arc lengths."""

from itertools import combinations
from math import comb
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_count, format_list, format_set, format_sum, resolve_choices
from ...mathematics.arithmetic import format_total
from ...protocol import Instance, Task
from ._plane import format_points


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity == 0:
        return _generate_angle(rng)
    if complexity >= 12:
        return _generate_congruence_classes(complexity, rng)
    marked_count = 4 + 3 * complexity // 2 + rng.randint(0, 2)
    vertex_count = marked_count + rng.randint(2 + complexity // 2, 5 + complexity)
    marked = sorted(rng.sample(range(1, vertex_count + 1), marked_count))
    arc_counts = [
        sum(0 < (other - vertex) % vertex_count <= vertex_count // 2 for other in marked) for vertex in marked
    ]
    excluded_count = sum(comb(count, 2) for count in arc_counts)
    total = comb(marked_count, 3) - excluded_count
    steps = [
        "An inscribed triangle is right or obtuse exactly when its vertices lie on a closed semicircle. Count each "
        "such triangle at its first vertex on that semicircle, in the direction of increasing numbers.",
        f"For each marked vertex in order, the number $k$ of marked vertices among the next {vertex_count // 2} is "
        f"{format_list(arc_counts)}.",
        rf"Summing $\binom{{k}}{{2}}$ gives ${format_sum(comb(count, 2) for count in arc_counts)} = {excluded_count}$.",
        rf"The number of acute triangles is $\binom{{{marked_count}}}{{3}} - {excluded_count} = {total}$.",
    ]
    is_scalene = complexity >= 5
    if is_scalene:
        total = _subtract_isosceles(vertex_count, marked, total, steps)
    if total < 2:
        return None
    statement = (
        f"{_describe_polygon(vertex_count)} Vertices {format_list(marked)} are [[marked|colored red|selected]]. How "
        "many triangles with all three vertices among these are "
        f"acute{' and have three different side lengths' * is_scalene}? Triangles with different vertex sets count "
        "separately, even if they are congruent."
    )
    parameters = {"vertex_count": vertex_count, "marked": marked, "query": "scalene" if is_scalene else "acute"}
    return Instance(statement=resolve_choices(statement, rng), answer=total, steps=steps, parameters=parameters)


def _generate_congruence_classes(complexity: int, rng: Random) -> Instance | None:
    marked_count = 9 + complexity // 4
    # With this many vertices, neither a repeated nor a missing shape is rare, so no shortcut counts either.
    vertex_count = marked_count**2 // 5 + rng.randint(0, marked_count)
    marked = sorted(rng.sample(range(1, vertex_count + 1), marked_count))
    steps = [
        "An inscribed triangle is determined up to congruence by its three arcs, in any order, and it is acute exactly "
        f"when each arc is less than half of {vertex_count}. Record an acute triangle by its two shortest arcs, and go "
        "through the triangles by their lowest-numbered vertex."
    ]
    shapes: set[tuple[int, int]] = set()
    counts = []
    for index, first in enumerate(marked):
        arcs = (
            sorted((second - first, third - second, vertex_count + first - third))
            for second, third in combinations(marked[index + 1 :], 2)
        )
        acute_shapes = [(a, b) for a, b, c in arcs if 2 * c < vertex_count]
        if not acute_shapes:
            continue
        new_shapes = sorted(set(acute_shapes) - shapes)
        shapes.update(new_shapes)
        counts.append(len(new_shapes))
        steps.append(
            f"Vertex {first} starts {format_count(len(acute_shapes), 'acute triangle')}, with "
            f"{format_count(len(new_shapes), 'new shape')}{f': {format_points(new_shapes)}' if new_shapes else ''}."
        )
    if len(shapes) < marked_count:
        return None
    steps.append(f"The number of shapes is ${format_total(counts)}$.")
    statement = (
        f"{_describe_polygon(vertex_count)} Vertices {format_list(marked)} are [[marked|colored red|selected]]. Up to "
        "congruence, how many different acute triangles have all three vertices among these? Mirror images are "
        "congruent."
    )
    parameters = {"vertex_count": vertex_count, "marked": marked, "query": "incongruent"}
    return Instance(statement=resolve_choices(statement, rng), answer=len(shapes), steps=steps, parameters=parameters)


def _subtract_isosceles(vertex_count: int, marked: list[int], acute_count: int, steps: list[str]) -> int:
    """Return the number of acute scalene triangles, and append the derivation to `steps`."""
    offsets = range(vertex_count // 4 + 1, (vertex_count + 1) // 2)
    steps.append(
        f"An isosceles triangle with apex $v$ has its other vertices at $v - d$ and $v + d$ modulo {vertex_count}. It "
        rf"is acute when each leg subtends more than a quarter of the circle, so ${offsets[0]} \le d \le "
        f"{offsets[-1]}$."
    )
    residues = {vertex % vertex_count for vertex in marked}
    counts: list[int] = []
    for offset in offsets:
        apexes = [
            apex for apex in marked if {(apex - offset) % vertex_count, (apex + offset) % vertex_count} <= residues
        ]
        is_equilateral = 3 * offset == vertex_count
        counts.append(len(apexes) // (3 if is_equilateral else 1))
        note = " These triangles are equilateral, so each has three apexes." if is_equilateral and apexes else ""
        steps.append(
            f"For $d = {offset}$, the set of apexes is ${format_set(apexes)}$.{note} This gives "
            f"{format_count(counts[-1], 'triangle')}."
        )
    total = acute_count - sum(counts)
    steps.append(f"Removing them leaves ${acute_count} - ({format_sum(counts)}) = {total}$.")
    return total


def _generate_angle(rng: Random) -> Instance:
    vertex_count = rng.choice((5, 6, 9, 10, 12, 15, 18, 20))
    first, second, third = marked = sorted(rng.sample(range(1, vertex_count + 1), 3))
    angle = 180 * (third - second) // vertex_count
    statement = (
        f"{_describe_polygon(vertex_count)} In the triangle with vertices {format_list(marked)}, "
        f"[[find|compute]] the angle at vertex {first}, in degrees."
    )
    steps = [
        rf"The arc from vertex {second} to vertex {third} measures ${third - second} \cdot {360 // vertex_count} = "
        f"{2 * angle}$ degrees.",
        f"An inscribed angle is half of its arc, which gives {angle} degrees.",
    ]
    parameters = {"vertex_count": vertex_count, "marked": marked, "query": "angle"}
    return Instance(statement=resolve_choices(statement, rng), answer=angle, steps=steps, parameters=parameters)


def _describe_polygon(vertex_count: int) -> str:
    return (
        f"The vertices of a regular [[{vertex_count}-gon|polygon]] are numbered 1 to {vertex_count} "
        "[[clockwise|counterclockwise]]."
    )


TASK = Task(
    name="inscribed_triangles",
    subject=Subject.GEOMETRY,
    skills=("inscribed_angles", "complementary_counting"),
    levels=(0.5, 4.5),
    generate=generate_instance,
)

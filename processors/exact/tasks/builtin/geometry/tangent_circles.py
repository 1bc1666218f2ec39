"""Radii, distances and counts in a packing of tangent circles, by Descartes' theorem and its linear form."""

from fractions import Fraction
from heapq import heappop, heappush
from itertools import combinations
from math import isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_list,
    format_math_list,
    format_number,
    format_product,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...mathematics.arithmetic import format_total
from ...protocol import Instance, Task
from ._plane import format_label

_CURVATURE_TRIPLES = [
    (a, b, c)
    for c in range(1, 25)
    for b in range(1, c + 1)
    for a in range(1, b + 1)
    if isqrt(a * b + b * c + c * a) ** 2 == a * b + b * c + c * a
]


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity == 0:
        return _generate_perimeter(rng)
    curvatures = rng.sample(rng.choice(_CURVATURE_TRIPLES), 3)
    radii = [Fraction(1, curvature) for curvature in curvatures]
    pair_sum = sum(a * b for a, b in combinations(curvatures, 2))
    curvatures.append(sum(curvatures) + 2 * isqrt(pair_sum))
    steps = [
        f"The curvatures (reciprocal radii) of $A$, $B$ and $C$ are {format_list(curvatures[:3])}. By Descartes' "
        "theorem, the circle $D$ in their gap has curvature "
        rf"${format_sum(curvatures[:3])} + 2\sqrt{{{pair_sum}}} = {curvatures[3]}$."
    ]
    if complexity > 1:
        steps.append(
            "The two circles tangent to three mutually tangent circles have curvatures that are the roots of "
            "Descartes' quadratic, so they add up to twice the sum of the three curvatures."
        )
    if complexity >= 12:
        return _generate_packing(curvatures, complexity**2 // 6, steps, rng)
    is_distance = complexity >= 5
    depths = [complexity // 3, (complexity - 1) // 3] if is_distance else [complexity - 1]
    if is_distance:
        steps.append(
            r"For circles with radii $r$, $s$ and centers $d$ apart, let $I = \frac{d^2 - r^2 - s^2}{2rs}$. It is 1 "
            "for externally tangent circles and $-1$ for a circle with itself. It is bilinear in the coefficients of "
            "the circles' normalized equations, which obey the same linear relation as the curvatures. So write each "
            "circle as a vector in the basis $A$, $B$, $C$, $D$."
        )
    vectors = [[int(row == column) for column in range(4)] for row in range(4)]
    gaps, targets = [[0, 1, 2]], []
    for depth, opposite in zip(depths, rng.sample(range(3), len(depths)), strict=True):
        gap = [index for index in range(4) if index != opposite]
        for _ in range(depth):
            gaps.append(gap)
            vectors.append(
                [2 * sum(vectors[index][column] for index in gap) - vectors[opposite][column] for column in range(4)]
            )
            curvatures.append(2 * sum(curvatures[index] for index in gap) - curvatures[opposite])
            vector_text = f" and vector ${format_tuple(vectors[-1])}$" if is_distance else ""
            steps.append(
                f"The other circle tangent to {format_math_list(map(format_label, gap))} is "
                f"${format_label(opposite)}$, so ${format_label(len(vectors) - 1)}$ has curvature "
                f"$2({format_sum(curvatures[index] for index in gap)}) - {curvatures[opposite]} = "
                f"{curvatures[-1]}${vector_text}."
            )
            opposite = rng.choice(gap)
            gap = [*(index for index in gap if index != opposite), len(vectors) - 1]
        targets.append(len(vectors) - 1)
    names = format_math_list(map(format_label, targets))
    if is_distance:
        answer = _compute_squared_distance(
            [vectors[index] for index in targets], [curvatures[index] for index in targets], steps
        )
    else:
        answer = Fraction(1, curvatures[-1])
        steps.append(f"The radius is the reciprocal of the curvature, ${format_number(answer)}$.")
    definitions = "; ".join(
        f"${format_label(index)}$ in the gap between {format_math_list(map(format_label, gap))}"
        for index, gap in enumerate(gaps, 3)
    )
    question = f"the square of the distance between the centers of {names}" if is_distance else f"the radius of {names}"
    statement = (
        f"{_describe_circles(radii)} A circle in the gap between three circles is the smallest circle externally "
        f"tangent to all three. [[Draw|Construct]] {definitions}. [[Find|Compute]] {question}, as a fraction."
    )
    parameters = {"radii": list(map(str, radii)), "gaps": gaps, "targets": targets}
    return Instance(statement=resolve_choices(statement, rng), answer=answer, steps=steps, parameters=parameters)


def _generate_packing(curvatures: list[int], min_circle_count: int, steps: list[str], rng: Random) -> Instance | None:
    """Ask for the total curvature of the largest circles in the Apollonian packing of the central gap."""
    a, b, c, d = curvatures
    if len({a, b, c}) < 3:  # a mirror symmetry would halve the work
        return None
    heap: list[tuple[int, ...]] = [(d, a, b, c)]
    circles: list[tuple[int, ...]] = []
    while len(circles) < min_circle_count or heap[0][0] == circles[-1][0]:
        circles.append(heappop(heap))
        for child in _list_children(circles[-1]):
            heappush(heap, child)
    bound = rng.randrange(circles[-1][0], heap[0][0])
    steps.append(
        f"Each circle leaves three gaps, whose circles are smaller, so stop a "
        f"branch when the curvature exceeds {bound}. Write $k(p, q, r)$ for curvature $k$ in the gap of $p$, $q$, $r$."
    )
    generations: list[list[tuple[int, ...]]] = [[(d, a, b, c)]]
    while children := [child for parent in generations[-1] for child in _list_children(parent) if child[0] <= bound]:
        generations.append(children)
    subtotals = [sum(circle[0] for circle in generation) for generation in generations]
    for number, (generation, subtotal) in enumerate(zip(generations, subtotals, strict=True), 1):
        entries = format_math_list(f"{circle[0]}{format_tuple(circle[1:])}" for circle in generation)
        steps.append(f"Generation {number} is {entries}, with total curvature {subtotal}.")
    steps.append(f"The sum is ${format_total(subtotals)}$.")
    radii = [Fraction(1, curvature) for curvature in (a, b, c)]
    statement = (
        f"{_describe_circles(radii)} In the bounded gap between them, [[draw|construct]] the circle tangent to all "
        "three. It leaves three smaller gaps. Fill each of them in the same way, and continue forever. "
        "[[Find|Compute]] the sum of the reciprocals of the radii of all the circles in the original gap whose radius "
        rf"is at least $\frac{{1}}{{{bound}}}$."
    )
    parameters = {"radii": list(map(str, radii)), "bound": bound}
    return Instance(
        statement=resolve_choices(statement, rng), answer=sum(subtotals), steps=steps, parameters=parameters
    )


def _list_children(circle: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Return the circles in the three gaps around `circle`. Each is its curvature, then those that bound its gap."""
    gaps = [(*circle[:index], *circle[index + 1 :]) for index in (1, 2, 3)]
    return [(2 * sum(gap) - opposite, *gap) for gap, opposite in zip(gaps, circle[1:], strict=True)]


def _compute_squared_distance(vectors: list[list[int]], curvatures: list[int], steps: list[str]) -> Fraction:
    dot_product = sum(a * b for a, b in zip(*vectors, strict=True))
    inversive_distance = prod(map(sum, vectors)) - 2 * dot_product
    r, s = (Fraction(1, curvature) for curvature in curvatures)
    square = r * r + s * s + 2 * r * s * inversive_distance
    steps += [
        rf"For vectors $u$ and $v$, bilinearity gives $I = (\sum u_i)(\sum v_i) - 2 u \cdot v = "
        rf"{format_product(map(sum, vectors))} - {format_product((2, dot_product))} = {inversive_distance}$.",
        f"With $r = {format_number(r)}$ and $s = {format_number(s)}$, $d^2 = r^2 + s^2 + 2rsI = "
        f"{format_number(square)}$.",
    ]
    return square


def _generate_perimeter(rng: Random) -> Instance:
    radii = [rng.randint(1, 12) for _ in range(3)]
    sides = [a + b for a, b in combinations(radii, 2)]
    statement = f"{_describe_circles(radii)} [[Find|Compute]] the perimeter of the triangle formed by their centers."
    steps = [
        f"The distance between two centers is the sum of the radii, so the sides are {format_list(sides)}.",
        f"The perimeter is ${format_sum(sides)} = {sum(sides)}$.",
    ]
    parameters = {"radii": radii, "gaps": [], "targets": [0, 1, 2]}
    return Instance(statement=resolve_choices(statement, rng), answer=sum(sides), steps=steps, parameters=parameters)


def _describe_circles(radii: list[int] | list[Fraction]) -> str:
    return (
        f"Circles $A$, $B$ and $C$ have radii {format_math_list(radii)}, respectively, and are [[pairwise|mutually]] "
        "externally tangent."
    )


TASK = Task(
    name="tangent_circles",
    subject=Subject.GEOMETRY,
    skills=("descartes_theorem", "inversive_distance"),
    levels=(0.3, 5.5),
    generate=generate_instance,
)

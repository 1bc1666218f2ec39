"""Convex and empty quadrilaterals in a point set, by the triangles around each point and on each diagonal."""

from itertools import combinations, product
from math import comb
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_set, format_sum, format_tuple, resolve_choices
from ...mathematics.arithmetic import format_total
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task
from ._plane import Point, compute_orientation, format_points, sample_point


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity == 0:
        return _generate_parabola(rng)
    point_count = 5 + (3 * taper_complexity(complexity) + 3) // 4 - 4 * (complexity >= 10)
    points: list[Point] = []
    while len(points) < point_count:
        candidate = sample_point(2 * point_count, rng)
        if candidate not in points and all(compute_orientation(*pair, candidate) for pair in combinations(points, 2)):
            points.append(candidate)
    points.sort()
    if complexity >= 10:
        return _generate_empty_count(points, rng)
    triangle_count = comb(point_count - 1, 3)
    steps = [
        "Four of the points fail to form a convex quadrilateral exactly when one of them, $P$, is inside the triangle "
        "of the other three. Count these triangles for each $P$.",
        rf"The other points form $\binom{{{point_count - 1}}}{{3}} = {triangle_count}$ triangles. One that does not "
        "contain $P$ has exactly one vertex $Q$ with both other vertices to the left of the directed line $PQ$. "
        r"If $k$ points are to the left of $PQ$, then $Q$ accounts for $\binom{k}{2}$ such triangles.",
    ]
    hull: list[Point] = []
    enclosing_counts: list[int] = []
    for center in points:
        left_counts = [
            sum(compute_orientation(center, target, point) > 0 for point in points)
            for target in points
            if target != center
        ]
        excluded_count = sum(comb(count, 2) for count in left_counts)
        if excluded_count == triangle_count:
            hull.append(center)
            continue
        enclosing_counts.append(triangle_count - excluded_count)
        steps.append(
            f"For $P = {format_tuple(center)}$, the values of $k$ in the listed order are {format_list(left_counts)}, "
            f"so the number of triangles that contain it is ${triangle_count} - {excluded_count} = "
            f"{enclosing_counts[-1]}$."
        )
    if not enclosing_counts:
        return None
    total = comb(point_count, 4) - sum(enclosing_counts)
    steps += [
        f"The points {format_points(hull)} are vertices of the convex hull, so no triangle contains them.",
        rf"The count is $\binom{{{point_count}}}{{4}} - ({format_sum(enclosing_counts)}) = {total}$.",
    ]
    return _build_instance(points, "No three of the points {} are collinear.", total, steps, rng)


def _generate_empty_count(points: list[Point], rng: Random) -> Instance:
    indices = range(len(points))
    left_sets = {
        (p, q): {r for r in indices if compute_orientation(points[p], points[q], points[r]) > 0}
        for p, q in product(indices, repeat=2)
    }
    steps = [
        "Number the points as listed. A diagonal splits such a quadrilateral into two triangles with no point inside. "
        "Use the diagonal from its lowest-numbered vertex. For each such segment, find the later points on its left "
        "and right that form an empty triangle with it, and count the pairs whose connecting segment crosses it."
    ]
    subtotals = []
    for p in indices[:-3]:
        counts, cases = [], []
        for q in indices[p + 1 :]:
            left, right = (
                [
                    r
                    for r in sorted(left_sets[a, b])
                    if r > p and not left_sets[a, b] & left_sets[b, r] & left_sets[r, a]
                ]
                for a, b in ((p, q), (q, p))
            )
            if left and right:
                counts.append(sum((p in left_sets[pair]) != (q in left_sets[pair]) for pair in product(left, right)))
                sides = " and ".join(f"${format_set(r + 1 for r in side)}$" for side in (left, right))
                cases.append(f"to {q + 1}, {sides} give {counts[-1]}")
        if cases:
            subtotals.append(sum(counts))
            steps.append(f"From point {p + 1}: {'; '.join(cases)}. The subtotal is {subtotals[-1]}.")
    steps.append(f"The total is ${format_total(subtotals)}$.")
    setting = "No three of the points {} are collinear."
    return _build_instance(points, setting, sum(subtotals), steps, rng, is_empty=True)


def _generate_parabola(rng: Random) -> Instance:
    points: list[Point] = [(x, x * x) for x in sorted(rng.sample(range(-5, 6), rng.randint(5, 9)))]
    total = comb(len(points), 4)
    steps = [
        "A parabola is a convex curve, so any four points on it form a convex quadrilateral.",
        rf"There are {len(points)} points, so the count is $\binom{{{len(points)}}}{{4}} = {total}$.",
    ]
    return _build_instance(points, "The points {} lie on the parabola $y = x^2$.", total, steps, rng)


def _build_instance(
    points: list[Point], setting: str, total: int, steps: list[str], rng: Random, is_empty: bool = False
) -> Instance:
    question = resolve_choices(
        "[[How many|Determine how many|Count how many]] [[sets of four|four-element subsets]] of these points are the "
        f"vertices of a convex quadrilateral{' that has none of the other points inside it' * is_empty}",
        rng,
    )
    statement = f"{setting.format(format_points(points))} {question}{'?' if question.startswith('How') else '.'}"
    return Instance(statement=statement, answer=total, steps=steps, parameters={"points": points, "is_empty": is_empty})


TASK = Task(
    name="convex_quadrilaterals",
    subject=Subject.GEOMETRY,
    skills=("convexity", "complementary_counting"),
    levels=(0.7, 5.3),
    generate=generate_instance,
)

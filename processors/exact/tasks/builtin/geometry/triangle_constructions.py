"""Distances and acute triangles after a sequence of feet, reflections, centers and circle intersections."""

from fractions import Fraction
from itertools import combinations
from math import comb, isqrt, lcm
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_math_list,
    format_number,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task
from ._plane import Point, compute_orientation, compute_squarefree_part, format_label, interpolate_point

# A point (x, y) stands for (x, y * sqrt(radicand)), so that every construction stays rational.
_DESCRIPTIONS = {
    "midpoint": "the midpoint of ${0}{1}$",
    "foot": "the foot of the perpendicular from ${0}$ to line ${1}{2}$",
    "reflection": "the reflection of ${0}$ across line ${1}{2}$",
    "circumcenter": "the circumcenter of ${0}{1}{2}$",
    "orthocenter": "the orthocenter of ${0}{1}{2}$",
    "secant": "the second intersection of line ${0}{3}$ with the circumcircle of ${0}{1}{2}$",
}


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity == 0:
        return _generate_right_triangle(rng)
    a, b, c = rng.sample(range(2, 10), 3)
    if 2 * max(a, b, c) >= a + b + c:
        return None
    x = Fraction(a * a + c * c - b * b, 2 * a)
    scaled_square = int(4 * a * a * (c * c - x * x))
    radicand = compute_squarefree_part(scaled_square)
    points: list[Point] = [(x, Fraction(isqrt(scaled_square // radicand), 2 * a)), (0, 0), (a, 0)]
    steps = [
        f"Put $B = (0, 0)$ and $C = ({a}, 0)$. Solving $x^2 + y^2 = {c * c}$ and $(x - {a})^2 + y^2 = {b * b}$ gives "
        f"$A = {_format_point(points[0], radicand)}$."
    ]
    operations = list(_DESCRIPTIONS)[: 1 + complexity] if complexity < 8 else list(_DESCRIPTIONS)[1:]
    construction_count = 1 + taper_complexity(complexity) // 2 - 2 * (complexity >= 12) + complexity // 20
    constructions: list[tuple[str, list[int]]] = []
    for _ in range(20 * construction_count):
        operation = rng.choice(operations)
        arity = {"midpoint": 2, "secant": 4}.get(operation, 3)
        if arity > len(points):
            continue
        indices = [len(points) - 1, *rng.sample(range(len(points) - 1), arity - 1)]
        rng.shuffle(indices)
        arguments = [points[index] for index in indices]
        if arity > 2 and not compute_orientation(*arguments[:3]):
            continue
        point, derivation = _construct_point(operation, arguments, radicand)
        # Bounding the denominators keeps the arithmetic short as the construction gets deeper.
        if point in points or max(value.denominator for value in point) > 100 * len(points) ** 2:
            continue
        description = _DESCRIPTIONS[operation].format(*map(format_label, indices))
        steps.append(
            f"${format_label(len(points))}$ is {description}. {derivation} ${format_label(len(points))} = "
            f"{_format_point(point, radicand)}$."
        )
        points.append(point)
        constructions.append((operation, indices))
        if len(constructions) == construction_count:
            break
    else:
        return None
    if complexity >= 12:
        targets, answer = [], _count_acute_triangles(points, radicand, steps)
        question = f"the number of acute triangles whose vertices are among these {len(points)} points"
    else:
        targets = [rng.randrange(len(points) - 1), len(points) - 1]
        dx, dy = (points[-1][axis] - points[targets[0]][axis] for axis in range(2))
        answer = dx * dx + radicand * dy * dy
        steps.append(
            f"By the distance formula, ${format_label(*targets)}^2 = {format_sum((dx * dx, radicand * dy * dy))} = "
            f"{format_number(answer)}$."
        )
        question = f"the exact value of ${format_label(*targets)}^2$"
    if answer == 0:
        return None
    definitions = "; ".join(
        f"${format_label(index)}$ be {_DESCRIPTIONS[operation].format(*map(format_label, indices))}"
        for index, (operation, indices) in enumerate(constructions, 3)
    )
    statement = (
        f"[[Triangle $ABC$ has|In triangle $ABC$,]] $BC = {a}$, $CA = {b}$ and $AB = {c}$. Let {definitions}. "
        f"[[Find|Compute|Determine]] {question}."
    )
    parameters = {"squared_sides": [a * a, b * b, c * c], "constructions": constructions, "targets": targets}
    return Instance(statement=resolve_choices(statement, rng), answer=answer, steps=steps, parameters=parameters)


def _generate_right_triangle(rng: Random) -> Instance:
    a, b = rng.randint(2, 12), rng.randint(2, 12)
    square = a * a + b * b
    statement = f"Triangle $ABC$ has a right angle at $C$, with $BC = {a}$ and $CA = {b}$. [[Find|Compute]] $AB^2$."
    steps = ["The side $AB$ is the hypotenuse.", f"By the Pythagorean theorem, $AB^2 = {a}^2 + {b}^2 = {square}$."]
    parameters = {"squared_sides": [a * a, b * b, square], "constructions": [], "targets": [0, 1]}
    return Instance(statement=resolve_choices(statement, rng), answer=square, steps=steps, parameters=parameters)


def _count_acute_triangles(points: list[Point], radicand: int, steps: list[str]) -> int:
    """Return the number of acute triangles on `points`, and append its derivation to `steps`."""
    steps.append(
        "Three points that do not form an acute triangle have exactly one right, obtuse or straight angle. At each "
        "point, find the pairs of other points whose vectors from it have a dot product of at most 0."
    )
    scale = lcm(*(value.denominator for point in points for value in point))  # integers are faster than fractions
    scaled_points = [(int(scale * x), int(scale * y)) for x, y in points]
    counts = []
    for index, (x, y) in enumerate(scaled_points):
        vectors = [(other, u - x, v - y) for other, (u, v) in enumerate(scaled_points) if other != index]
        pairs = [
            format_label(first, second)
            for (first, a, b), (second, c, d) in combinations(vectors, 2)
            if a * c + radicand * b * d <= 0
        ]
        counts.append(len(pairs))
        steps.append(
            f"At ${format_label(index)}$ the count is {len(pairs)}{f': {format_math_list(pairs)}' if pairs else ''}."
        )
    total = comb(len(points), 3) - sum(counts)
    steps.append(
        rf"The number of acute triangles is $\binom{{{len(points)}}}{{3}} - ({format_sum(counts)}) = {total}$."
    )
    return total


def _construct_point(operation: str, points: list[Point], radicand: int) -> tuple[Point, str]:
    """Return the constructed point, and a derivation that ends just before its coordinates."""
    if operation == "midpoint":
        return interpolate_point(points[0], points[1], Fraction(1, 2)), "Averaging the coordinates gives"
    if operation in {"foot", "reflection"}:
        ratio = _compute_projection_ratio(points[0], points[1], points[2], radicand)
        foot = interpolate_point(points[1], points[2], ratio)
        derivation = (
            f"By the dot product, the foot is the line's first point plus ${format_number(ratio)}$ times the vector "
            "to its second"
        )
        if operation == "foot":
            return foot, f"{derivation}, so"
        return interpolate_point(
            points[0], foot, 2
        ), f"{derivation}, ${_format_point(foot, radicand)}$. Doubling the perpendicular gives"
    center = _compute_circumcenter(points[:3], radicand)
    if operation == "circumcenter":
        return center, "Intersecting two perpendicular bisectors gives"
    derivation = f"The perpendicular bisectors meet at the circumcenter ${_format_point(center, radicand)}$."
    if operation == "orthocenter":
        x, y = (sum(point[axis] for point in points) - 2 * center[axis] for axis in range(2))
        return (x, y), f"{derivation} By the Euler line, subtracting twice this from the sum of the vertices gives"
    foot = interpolate_point(points[0], points[3], _compute_projection_ratio(center, points[0], points[3], radicand))
    return interpolate_point(
        points[0], foot, 2
    ), f"{derivation} Its projection ${_format_point(foot, radicand)}$ onto the line bisects the chord, so"


def _compute_projection_ratio(point: Point, start: Point, end: Point, radicand: int) -> Fraction:
    dx, dy = end[0] - start[0], end[1] - start[1]
    return Fraction((point[0] - start[0]) * dx + radicand * (point[1] - start[1]) * dy, dx * dx + radicand * dy * dy)


def _compute_circumcenter(triangle: list[Point], radicand: int) -> Point:
    (x, y), *others = triangle
    (a, b), (c, d) = ((u - x, v - y) for u, v in others)
    first_norm, second_norm, divisor = a * a + radicand * b * b, c * c + radicand * d * d, 2 * (a * d - b * c)
    return x + Fraction(first_norm * d - second_norm * b, divisor), y + Fraction(
        second_norm * a - first_norm * c, divisor * radicand
    )


def _format_point(point: Point, radicand: int) -> str:
    x, y = point
    return format_tuple((x, format_linear_combination([(y, rf"\sqrt{{{radicand}}}" * (radicand > 1))])))


TASK = Task(
    name="triangle_constructions",
    subject=Subject.GEOMETRY,
    skills=("triangle_centers", "coordinate_geometry"),
    levels=(0.3, 5.5),
    generate=generate_instance,
)

"""Areas cut out of a triangle by cevians and their intersections, by barycentric coordinates."""

from fractions import Fraction
from math import gcd, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_math_list,
    format_matrix,
    format_number,
    format_ordinal,
    format_product,
    resolve_choices,
)
from ...mathematics.elimination import format_equation
from ...protocol import Instance, Parameters, Task
from ._cevian_regions import compute_region_ratio, describe_cevians, sample_cevians
from ._plane import compute_cross_product, format_label

type Weights = tuple[int, ...]
# ["divide", P, Q, m, n] or ["intersect", P, Q, R, S], with points given by their indices.
type Construction = tuple[str, int, int, int, int]

_VERTICES: tuple[Weights, ...] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity >= 12:
        return _generate_ranked_region(complexity, rng)
    construction_count = 1 + 3 * complexity // 4
    points = list(_VERTICES)
    constructions: list[Construction] = []
    for _ in range(60 * construction_count):
        index, last = len(constructions), len(points) - 1
        if index >= 2 and index % 3 != 0:
            second, third, fourth = rng.sample(range(last), 3)
            construction = ("intersect", last, second, third, fourth)
        else:
            numerator, denominator = rng.sample((1, 1, 2, 3, 5), 2)
            construction = ("divide", last, rng.randrange(last), numerator, denominator)
        point = _construct_point(construction, points)
        # Bounding the weights keeps the arithmetic short as the construction gets deeper.
        if min(point) >= 0 and 0 < sum(point) <= 20 * (index + 1) ** 3 and point not in points:
            points.append(point)
            constructions.append(construction)
        if len(constructions) == construction_count:
            break
    else:
        return None
    triangle = sorted([len(points) - 1, *rng.sample(range(max(0, len(points) - 6), len(points) - 1), 2)])
    ratio, steps = _compute_area_ratio(constructions, triangle)
    if not ratio:
        return None
    area = rng.randint(2, 12) * (ratio.denominator if complexity < 3 else 10)
    steps.append(f"The area is ${format_product((ratio, area))} = {format_number(ratio * area)}$.")
    statement = (
        f"Triangle $ABC$ has area {area}. {_describe_constructions(constructions)} "
        f"[[Find|Compute|Determine]] the [[exact |]]area of triangle ${format_label(*triangle)}$."
    )
    parameters = {"constructions": constructions, "triangle": triangle, "area": area}
    return Instance(statement=resolve_choices(statement, rng), answer=ratio * area, steps=steps, parameters=parameters)


def invert_instance(parameters: Parameters, rng: Random) -> Instance | None:
    if "cevians" in parameters:
        return None
    constructions, triangle, area = parameters["constructions"], parameters["triangle"], parameters["area"]
    ratio, steps = _compute_area_ratio(constructions, triangle)
    inner_area = format_number(ratio * area)
    steps.append(rf"The area of $ABC$ is ${inner_area} \div {format_number(ratio)} = {area}$.")
    statement = (
        f"Let $ABC$ be a triangle. {_describe_constructions(constructions)} Triangle ${format_label(*triangle)}$ has "
        f"area ${inner_area}$. [[Find|Compute]] the area of triangle $ABC$."
    )
    inverse_parameters = {"constructions": constructions, "triangle": triangle, "inner_area": str(ratio * area)}
    return Instance(statement=resolve_choices(statement, rng), answer=area, steps=steps, parameters=inverse_parameters)


def _generate_ranked_region(complexity: int, rng: Random) -> Instance:
    cevians = sample_cevians(3 + complexity // 5, rng)
    # About half of the regions are larger, so that estimating a few large or small ones does not suffice.
    rank = sum(map(len, cevians)) ** 2 // 6 + rng.randint(0, 2)
    ratio, steps = compute_region_ratio(cevians, rank)
    area = 10 * rng.randint(2, 12)
    steps.append(f"The area is ${format_product((ratio, area))} = {format_number(ratio * area)}$.")
    statement = resolve_choices(
        f"Triangle $ABC$ has area {area}. {describe_cevians(cevians)} These segments [[cut|divide]] the triangle into "
        "regions. List the areas of all the regions from largest to smallest, with repetition. [[Find|Compute]] the "
        f"exact value of the {format_ordinal(rank)} area in the list.",
        rng,
    )
    parameters = {"cevians": cevians, "rank": rank, "area": area}
    return Instance(statement=statement, answer=ratio * area, steps=steps, parameters=parameters)


def _construct_point(construction: Construction, points: list[Weights]) -> Weights:
    """Return coprime barycentric weights with a nonnegative sum."""
    operation, first, second, third, fourth = construction
    start, end = points[first], points[second]
    if operation == "divide":
        weights = tuple(fourth * sum(end) * a + third * sum(start) * b for a, b in zip(start, end, strict=True))
    else:
        weights = compute_cross_product(
            compute_cross_product(start, end), compute_cross_product(points[third], points[fourth])
        )
    divisor = (gcd(*weights) or 1) * (1 if sum(weights) >= 0 else -1)
    return tuple(weight // divisor for weight in weights)


def _compute_area_ratio(constructions: list[Construction], triangle: list[int]) -> tuple[Fraction, list[str]]:
    if len(constructions) == 1:
        _, first, second, numerator, denominator = constructions[0]
        ratio = Fraction(numerator if first in triangle else denominator, numerator + denominator)
        base = format_label(first if first in triangle else second, 3)
        return ratio * (not {first, second} <= set(triangle)), [
            f"The bases ${base}$ and ${format_label(first, second)}$ are on one line, so triangles "
            f"${format_label(*triangle)}$ and $ABC$ have the same height.",
            f"The ratio of their areas is the ratio of these bases, ${format_number(ratio)}$.",
        ]
    points = list(_VERTICES)
    steps = [
        "Use barycentric coordinates: $(x:y:z)$ is the weighted average of $A$, $B$ and $C$ with weights $x$, $y$ and "
        "$z$."
    ]
    for construction in constructions:
        operation, first, second, third, fourth = construction
        if operation == "divide":
            terms = [
                (Fraction(weight, third + fourth), format_label(index))
                for weight, index in ((fourth, first), (third, second))
            ]
            derivation = f"The given ratio means ${format_label(len(points))} = {format_linear_combination(terms)}$"
        else:
            lines = [_format_line(points[start], points[end]) for start, end in ((first, second), (third, fourth))]
            derivation = (
                f"Lines ${format_label(first, second)}$ and ${format_label(third, fourth)}$ are "
                f"{format_math_list(lines)}"
            )
        points.append(_construct_point(construction, points))
        steps.append(f"{derivation}, so ${format_label(len(points) - 1)} = ({':'.join(map(str, points[-1]))})$.")
    rows = [points[index] for index in triangle]
    determinant = abs(sum(a * b for a, b in zip(rows[0], compute_cross_product(*rows[1:]), strict=True)))
    ratio = Fraction(determinant, prod(map(sum, rows)))
    steps.append(
        f"The ratio of the area of ${format_label(*triangle)}$ to that of $ABC$ is the absolute determinant of "
        f"${format_matrix(rows)}$ divided by the row sums: "
        rf"$\frac{{{determinant}}}{{{format_product(map(sum, rows))}}} = {format_number(ratio)}$."
    )
    return ratio, steps


def _format_line(start: Weights, end: Weights) -> str:
    coefficients = compute_cross_product(start, end)
    divisor = gcd(*coefficients) * (1 if coefficients > (0, 0, 0) else -1)
    return format_equation([*(value // divisor for value in coefficients), 0], ["x", "y", "z"])


def _describe_constructions(constructions: list[Construction]) -> str:
    return " ".join(
        f"Point ${format_label(index)}$ is on segment ${format_label(first, second)}$ with "
        f"${format_label(first, index)}:{format_label(index, second)} = {third}:{fourth}$."
        if operation == "divide"
        else (
            f"Lines ${format_label(first, second)}$ and ${format_label(third, fourth)}$ meet at "
            f"${format_label(index)}$."
        )
        for index, (operation, first, second, third, fourth) in enumerate(constructions, 3)
    )


TASK = Task(
    name="cevian_area_ratio",
    subject=Subject.GEOMETRY,
    skills=("barycentric_coordinates", "area_ratios"),
    levels=(0.5, 4.5),
    generate=generate_instance,
    invert=invert_instance,
)

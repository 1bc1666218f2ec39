"""The minimum of a sum of absolute values, by its slope or by the vertices of its linear pieces."""

from fractions import Fraction
from itertools import combinations, product
from math import isqrt, sumprod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_list,
    format_math_list,
    format_number,
    format_polynomial,
    format_sum,
    format_tuple,
)
from ...instances import FIND, create_instance
from ...mathematics.linear_systems import solve_linear_system
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_single_variable if complexity < 8 else _generate_nested)(complexity, rng)


def _generate_single_variable(complexity: int, rng: Random) -> Instance | None:
    terms = []  # (sign, a, b) stands for sign * |ax - b|
    for _ in range(2 + complexity // 2):
        sign = -1 if complexity >= 4 and rng.random() < 0.35 else 1
        terms.append((sign, rng.randint(1, min(1 + complexity, 6)), rng.randint(-15 - complexity, 20 + complexity)))
    total_slope = sum(sign * a for sign, a, _ in terms)
    corners = sorted((Fraction(b, a), 2 * sign * a) for sign, a, b in terms)
    if total_slope <= 0 or len({point for point, _ in corners}) < len(terms):
        return None
    steps = [
        "The expression is piecewise linear, with a corner where one of the absolute values is 0. Its slope is "
        f"${-total_slope}$ on the far left and ${total_slope}$ on the far right, so its minimum is at a corner."
    ]
    slope, candidates = -total_slope, []
    for point, change in corners:
        steps.append(f"At $x = {format_number(point)}$ the slope changes from ${slope}$ to ${slope + change}$.")
        if slope < 0 <= slope + change:
            candidates.append(point)
        slope += change
    steps.append(f"The slope stops being negative at {format_math_list(candidates)}, and nowhere else.")
    values = []
    for point in candidates:
        parts = [sign * abs(a * point - b) for sign, a, b in terms]
        values.append(sum(parts))
        steps.append(
            f"At $x = {format_number(point)}$ the value is ${format_sum(parts)} = {format_number(values[-1])}$."
        )
    expression = format_linear_combination((sign, f"|{format_polynomial([-b, a])}|") for sign, a, b in terms)
    statement = f"{FIND} the [[minimum|least|smallest]] value of ${expression}$ [[over all real|for real]] $x$."
    return create_instance(statement, rng, min(values), steps, terms=terms)


def _generate_nested(complexity: int, rng: Random) -> Instance | None:
    """Sum terms ||L| - c| in several variables. Each has two valleys, so the sum has many local minima."""
    names = "xyzw"[: 2 + (complexity >= 20) + (complexity >= 70)]
    terms = [  # (a, b, c) stands for ||a . x - b| - c|
        (
            [rng.choice((-4, -3, -2, -1, 1, 2, 3, 4)) for _ in names],
            rng.randint(-9, 9),
            rng.randint(2, 12 + complexity // 4),
        )
        for _ in range(isqrt(3 * complexity // 2))
    ]
    steps = [
        r"A term $\lvert\lvert L \rvert - c\rvert$ is concave on each region that $L = c$ and $L = -c$ bound, and the "
        f"sum is not negative. So the minimum is at a vertex, where {len(names)} independent terms are 0.",
        r"For each such set of terms, solve $L = \pm c$ for every choice of signs (in dictionary order, with plus "
        "first), and evaluate the sum.",
    ]
    minima = []
    for indices in combinations(range(len(terms)), len(names)):
        selected = [terms[index] for index in indices]
        right_sides = zip(*product(*((b + c, b - c) for _, b, c in selected)), strict=True)
        if system := solve_linear_system([*a, *row] for (a, _, _), row in zip(selected, right_sides, strict=True)):
            scale, points = system
            values = [sum(abs(abs(sumprod(a, point) - b * scale) - c * scale) for a, b, c in terms) for point in points]
            minima.append((Fraction(int(min(values)), scale), scale, points[values.index(min(values))]))
            steps.append(
                f"Terms {format_list(index + 1 for index in indices)} give {format_list(values)}"
                f"{f', each divided by {scale}' if scale > 1 else ''}."
            )
    if not minima or min(minima)[0] == 0:
        return None
    answer, scale, point = min(minima)
    steps.append(
        f"The least value is ${format_number(answer)}$, at ${format_tuple(Fraction(value, scale) for value in point)}$."
    )
    expression = " + ".join(
        rf"\bigl||{format_linear_combination([*zip(a, names, strict=True), (-b, '')])}| - {c}\bigr|"
        for a, b, c in terms
    )
    statement = (
        f"{FIND} the [[minimum|least|smallest]] value of ${expression}$ over all real {format_math_list(names)}."
    )
    return create_instance(statement, rng, answer, steps, terms=terms, is_nested=True)


TASK = Task(
    name="absolute_value_minimum",
    subject=Subject.ALGEBRA,
    skills=("absolute_value", "piecewise_functions"),
    levels=(0.4, 3.8),
    generate=generate_instance,
)

"""The minimum or maximum of a sum of squares under linear equations and bounds that may bind."""

from fractions import Fraction
from itertools import combinations, product
from math import isqrt, sumprod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_math_list,
    format_number,
    format_polynomial,
    format_sum,
    format_tuple,
)
from ...instances import FIND, create_instance
from ...mathematics.elimination import format_equation
from ...mathematics.linear_systems import solve_linear_system
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_minimum if complexity < 12 else _generate_maximum)(complexity, rng)


def _generate_minimum(complexity: int, rng: Random) -> Instance | None:
    count = 2 + (complexity + 1) // 3
    weights = [rng.randint(1, min(6, 2 + complexity)) for _ in range(count)]
    total = rng.randint(2 * count, 9 * count)
    bounds = [(0, total)] * count
    if complexity >= 3:
        bounds = [(low := rng.randint(0, 6), low + rng.randint(2, 9)) for _ in range(count)]
    if not sum(low for low, _ in bounds) < total < sum(high for _, high in bounds):
        return None
    names = "xyzw"[:count] if count <= 4 else [f"x_{{{index + 1}}}" for index in range(count)]
    variables = list(zip(weights, bounds, strict=True))

    def compute_point(level: Fraction | int) -> list[Fraction]:
        return [min(Fraction(high), max(Fraction(low), Fraction(level, weight))) for weight, (low, high) in variables]

    steps = [
        "At the minimum, moving a little from one variable to another cannot help. So a variable with weight $c$ "
        "equals $t/c$ for one common $t$"
        + (", unless that is outside its range, and then it is at the nearer bound." if complexity >= 3 else ".")
    ]
    corners = sorted({weight * bound for weight, pair in variables for bound in pair})
    low_index, high_index = 0, len(corners) - 1
    while high_index - low_index > 1:
        middle = (low_index + high_index) // 2
        point_sum = sum(compute_point(corners[middle]), Fraction())
        low_index, high_index = (middle, high_index) if point_sum < total else (low_index, middle)
        if complexity >= 3:
            steps.append(
                f"At $t = {corners[middle]}$ the variables add up to ${format_number(point_sum)}$, so $t$ is "
                f"{'larger' if point_sum < total else 'at most that'}."
            )
    low_level, high_level = corners[low_index], corners[high_index]
    slope = (sum(compute_point(high_level), Fraction()) - sum(compute_point(low_level))) / (high_level - low_level)
    fixed_sum = sum(compute_point(low_level)) - slope * low_level
    level = (total - fixed_sum) / slope
    opening = (
        f"For $t$ from {low_level} to {high_level} the same variables are at their bounds, and the"
        if complexity >= 3
        else "The"
    )
    steps.append(
        f"{opening} total is ${format_polynomial([fixed_sum, slope], 't')} = {total}$, so $t = {format_number(level)}$."
    )
    point = compute_point(level)
    terms = [weight * value**2 for weight, value in zip(weights, point, strict=True)]
    answer = sum(terms, Fraction())
    steps.append(
        f"The variables are ${format_tuple(point)}$, and the minimum is ${format_sum(terms)} = "
        f"{format_number(answer)}$."
    )
    conditions = [f"{' + '.join(names)} = {total}"]
    if complexity >= 3:
        conditions += [rf"{low} \le {name} \le {high}" for name, (low, high) in zip(names, bounds, strict=True)]
    objective = format_linear_combination((weight, f"{name}^2") for weight, name in zip(weights, names, strict=True))
    statement = (
        f"[[Real numbers|Suppose that real numbers]] satisfy {format_math_list(conditions)}. {FIND} the "
        f"[[minimum|least]] possible value of ${objective}$."
    )
    return create_instance(statement, rng, answer, steps, weights=weights, bounds=bounds, total=total)


def _generate_maximum(complexity: int, rng: Random) -> Instance | None:
    """Use symmetric bounds, so that all corners of the box are equally good and only the equations separate them."""
    names = "abcdefghijk"[: 2 + isqrt(5 * complexity // 6)]
    bounds = [rng.randint(1, 5) for _ in names]
    rows = [
        [rng.choice((-1, 1)) * rng.randint(1, 9) for _ in names]
        for _ in range(1 + (complexity >= 18) + (complexity >= 50))
    ]
    equations = [[*row, rng.randint(-9, 9)] for row in rows]
    steps = [
        "A sum of squares is convex, so its maximum is at a vertex of the feasible region. There, all but at most "
        f"{len(rows)} of the variables are at their bounds.",
        "For each choice of the free variables, try both signs for every other one, solve the equations, and discard "
        "the points that leave a range.",
    ]
    maxima = []
    for free_indices in combinations(range(len(names)), len(rows)):
        if vertices := _list_vertices(equations, bounds, free_indices):
            value, point = max(vertices)
            maxima.append(value)
            steps.append(
                f"With {format_math_list(names[index] for index in free_indices)} free, there "
                f"{'is 1 point' if len(vertices) == 1 else f'are {len(vertices)} points'}. The best is "
                f"${format_tuple(point)}$, with value ${format_number(value)}$."
            )
    if not maxima or max(maxima) == sumprod(bounds, bounds):
        return None
    steps.append(f"Over all choices, the greatest value is ${format_number(max(maxima))}$.")
    conditions = [format_equation(row, list(names)) for row in equations]
    conditions += [rf"|{name}| \le {bound}" for name, bound in zip(names, bounds, strict=True)]
    statement = (
        f"[[Real numbers|Suppose that real numbers]] satisfy {format_math_list(conditions)}. {FIND} the "
        f"[[maximum|greatest]] possible value of ${format_sum(f'{name}^2' for name in names)}$."
    )
    return create_instance(statement, rng, max(maxima), steps, equations=equations, bounds=bounds)


def _list_vertices(
    equations: list[list[int]], bounds: list[int], free_indices: tuple[int, ...]
) -> list[tuple[Fraction, list[int | Fraction]]]:
    """Return each feasible point that is at its bounds outside `free_indices`, after its sum of squares."""
    corners = list(product(*((0,) if index in free_indices else (bound, -bound) for index, bound in enumerate(bounds))))
    system = solve_linear_system(
        [*(row[index] for index in free_indices), *(total - int(sumprod(row, corner)) for corner in corners)]
        for *row, total in equations
    )
    if system is None:
        return []
    scale, solutions = system
    fixed_sum, vertices = int(sumprod(corners[0], corners[0])), []
    for corner, solution in zip(corners, solutions, strict=True):
        if all(abs(value) <= bounds[index] * scale for index, value in zip(free_indices, solution, strict=True)):
            point: list[int | Fraction] = list(corner)
            for index, value in zip(free_indices, solution, strict=True):
                point[index] = Fraction(value, scale)
            vertices.append((fixed_sum + Fraction(int(sumprod(solution, solution)), scale**2), point))
    return vertices


TASK = Task(
    name="bounded_square_sums",
    subject=Subject.INTERMEDIATE_ALGEBRA,
    skills=("inequalities", "optimization"),
    levels=(0.8, 3.8),
    generate=generate_instance,
)

"""The integer solutions of a rational inequality in one or two variables, by the signs of its factors."""

from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_linear_combination,
    format_math_list,
    format_polynomial,
    format_power,
)
from ...instances import FIND, create_instance
from ...mathematics.arithmetic import format_total
from ...mathematics.tables import format_runs
from ...protocol import Instance, Task

type Factor = tuple[list[int], int]  # the coefficients, and the exponent, which is negative in the denominator


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_single_variable if complexity < 11 else _generate_two_variables)(complexity, rng)


def _generate_single_variable(complexity: int, rng: Random) -> Instance | None:
    radius = 9 + complexity
    factors: list[Factor] = []
    for index in range(2 + complexity // 3):
        a, b = rng.randint(-radius, radius), rng.randint(-radius, radius)
        is_quadratic = complexity >= 3 and rng.random() < 0.6
        perturbation = rng.choice((0, 0, -3, -1, 2, 5)) if complexity >= 6 else 0
        exponent = rng.choice((1, 1, 2, 3)) if complexity >= 2 else 1
        sign = -1 if complexity >= 1 and index % 3 == 1 else 1
        factors.append(([a * b + perturbation, -a - b, 1] if is_quadratic else [-a, 1], sign * exponent))
    steps, zeros = [], set()
    points = range(-2 * radius, 2 * radius + 1)
    negative_points: set[int] = set()
    poles: set[int] = set()
    for coefficients, exponent in factors:
        values = {x: sum(value * x**degree for degree, value in enumerate(coefficients)) for x in points}
        roots = [x for x in points if values[x] == 0]
        below = [x for x in points if values[x] < 0]
        (zeros if exponent > 0 else poles).update(roots)
        if exponent % 2:
            negative_points ^= set(below)
        sign_text = (
            "has an even exponent, so it never makes the expression negative"
            if exponent % 2 == 0
            else "is negative at no integer"
            if not below
            else f"is negative for $x < {roots[0]}$"
            if len(coefficients) == 2
            else rf"is negative at the integers with ${below[0]} \le x \le {below[-1]}$"
        )
        zero_text = f"is 0 at {format_math_list(roots)}" if roots else "has no integer zero"
        steps.append(f"The factor ${format_polynomial(coefficients)}$ {zero_text}, and {sign_text}.")
    if points[0] in negative_points:  # there would be infinitely many solutions
        return None
    solutions = sorted((negative_points | zeros) - poles)
    if not solutions:
        return None
    if poles:
        steps.append(f"The denominator is 0 at {format_math_list(sorted(poles))}, where the expression is undefined.")
    steps.append(
        f"A solution makes the numerator 0 or an odd number of factors negative. These are the integers in "
        f"${format_runs(solutions)}$."
    )
    answer = sum(solutions)
    steps.append(f"Their sum is ${answer}$.")
    numerator, denominator = (
        "".join(
            format_power(f"({format_polynomial(values)})", abs(exponent))
            for values, exponent in factors
            if exponent * sign > 0
        )
        for sign in (1, -1)
    )
    expression = rf"\frac{{{numerator}}}{{{denominator}}}" if denominator else numerator
    statement = rf"{FIND} the sum of all integers $x$ [[that satisfy|for which|such that]] ${expression} \le 0$."
    return create_instance(statement, rng, answer, steps, factors=factors)


def _generate_two_variables(complexity: int, rng: Random) -> Instance | None:
    """Use lines and circles as factors, so that the order of their zeros changes from one row to the next."""
    radius = 1 + complexity // 4
    curves = [_sample_curve(radius, index % 2 == 1, rng) for index in range(2 + complexity // 8)]
    if len(set(curves)) < len(curves):
        return None
    numerator_count = len(curves) - 1 - len(curves) // 4
    grid = range(-radius, radius + 1)
    steps = [
        "A solution makes no factor of the denominator 0, and makes the numerator 0 or an odd number of factors "
        "negative. For each $y$, list the integers $x$ at which each factor is negative, numerator first."
    ]
    counts = []
    for y in grid:
        rows = [{x: q * (x * x + y * y) + a * x + b * y + c for x in grid} for q, a, b, c in curves]
        negatives = [[x for x in grid if row[x] < 0] for row in rows]
        zeros, poles = (
            sorted({x for row in part for x in grid if row[x] == 0})
            for part in (rows[:numerator_count], rows[numerator_count:])
        )
        solutions = [x for x in grid if x not in poles and (x in zeros or sum(row[x] < 0 for row in rows) % 2)]
        counts.append(len(solutions))
        notes = "".join(
            f" The {name} is 0 at {format_math_list(roots)}."
            for name, roots in (("numerator", zeros), ("denominator", poles))
            if roots
        )
        steps.append(
            f"For $y = {y}$ these are {format_math_list(map(format_runs, negatives))}.{notes} That leaves "
            f"${format_runs(solutions)}$, or {format_count(counts[-1], 'solution')}."
        )
    steps.append(f"The total is ${format_total(counts)}$.")
    factors = [
        f"({format_linear_combination([(q, 'x^2'), (q, 'y^2'), (a, 'x'), (b, 'y'), (c, '')])})" for q, a, b, c in curves
    ]
    statement = (
        rf"{FIND} the number of ordered pairs $(x, y)$ of integers from ${-radius}$ to ${radius}$, inclusive, [[for "
        r"which|such that]] "
        rf"$\frac{{{''.join(factors[:numerator_count])}}}{{{''.join(factors[numerator_count:])}}}$ is defined and "
        r"at most 0."
    )
    return create_instance(
        statement, rng, sum(counts), steps, curves=curves, numerator_count=numerator_count, radius=radius
    )


def _sample_curve(radius: int, is_circle: bool, rng: Random) -> tuple[int, int, int, int]:
    """Return (q, a, b, c) for a curve q(x^2 + y^2) + ax + by + c = 0 near the origin."""
    if is_circle:
        return 1, rng.randint(-radius, radius), rng.randint(-radius, radius), -rng.randint(radius, radius**2 * 2 // 3)
    return 0, rng.randint(1, 7), rng.choice((-1, 1)) * rng.randint(1, 7), rng.randint(-2 * radius, 2 * radius)


TASK = Task(
    name="rational_inequality",
    subject=Subject.ALGEBRA,
    skills=("inequalities", "sign_analysis"),
    levels=(0.5, 2.8),
    generate=generate_instance,
)

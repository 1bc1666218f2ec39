"""Polynomials whose values at consecutive integers match a rational function or lie in given ranges."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from math import comb, isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_math_list,
    format_number,
    format_polynomial,
    format_sum,
)
from ...instances import FIND, create_instance
from ...mathematics.elimination import format_equation
from ...mathematics.polynomials import evaluate_polynomial, multiply_polynomials
from ...mathematics.tables import State, advance_counts, format_state_counts
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_rational_values if complexity < 12 else _generate_bounded_values)(complexity, rng)


def _generate_rational_values(complexity: int, rng: Random) -> Instance | None:
    shifts = sorted(rng.sample(range(6 + complexity // 2), 1 + complexity // 5))
    node_count = len(shifts) + 1 + (complexity + 1) // 2
    numerator = rng.randint(1, 30)
    point = node_count + rng.randint(1, 4)
    denominator = multiply_polynomials(*([shift, 1] for shift in shifts))
    factored = "".join(f"({format_polynomial([shift, 1])})" if shift else "x" for shift in shifts)

    def multiply_node_factors(x: int) -> int:
        return prod(x - node for node in range(1, node_count + 1))

    steps = [
        f"Let $D(x) = {factored}$. The polynomial $D(x)P(x) - {numerator}$ is 0 at every integer "
        f"from 1 to {node_count}.",
        rf"So $D(x)P(x) - {numerator} = W(x)L(x)$, where $W(x) = \prod_{{k=1}}^{{{node_count}}} (x - k)$ and $L$ has "
        f"degree at most {len(shifts) - 1}.",
    ]
    cofactor = Fraction()
    for shift in shifts:
        value = Fraction(-numerator, multiply_node_factors(-shift))
        cofactor += value * prod(Fraction(point + other, other - shift) for other in shifts if other != shift)
        steps.append(
            f"At $x = {-shift}$, $D$ is 0 and $W$ is ${multiply_node_factors(-shift)}$, so $L({-shift}) = "
            f"{format_number(value)}$."
        )
    method = "Lagrange interpolation through these values gives" if len(shifts) > 1 else "Since $L$ is constant,"
    steps.append(f"{method} $L({point}) = {format_number(cofactor)}$.")
    correction, divisor = multiply_node_factors(point) * cofactor, evaluate_polynomial(denominator, point)
    answer = (numerator + correction) / divisor
    steps.append(
        f"With $W({point}) = {multiply_node_factors(point)}$, this gives ${divisor} P({point}) = "
        f"{format_sum([numerator, correction])}$, so $P({point}) = {format_number(answer)}$."
    )
    statement = (
        rf"[[A|The]] polynomial $P$ of degree at most {node_count - 1} [[satisfies|has]] $P(k) = "
        rf"\frac{{{numerator}}}{{{format_polynomial(denominator, 'k')}}}$ for every integer $k$ "
        rf"from 1 to {node_count}. "
        f"{FIND} $P({point})$."
    )
    return create_instance(
        statement, rng, answer, steps, numerator=numerator, denominator=denominator, node_count=node_count, point=point
    )


def _generate_bounded_values(complexity: int, rng: Random) -> Instance | None:
    """Give a range for each value. The finite differences that must vanish share most of these values."""
    order, equation_count = 1 + isqrt(complexity // 2), 1 + (complexity >= 20)
    radius = 2 + complexity // 36
    ranges = [
        (-rng.randint(radius - 2, radius + 1), rng.randint(radius - 1, radius + 1))
        for _ in range(order + equation_count)
    ]
    binomials = [(-1) ** index * comb(order, index) for index in range(order + 1)]
    rows = [[*[0] * shift, *binomials, *[0] * (equation_count - 1 - shift)] for shift in range(equation_count)]
    names = [f"P({node})" for node in range(1, len(ranges) + 1)]
    steps = [
        f"Values at consecutive integers come from a polynomial of degree at most {order - 1}, which is then "
        "unique, exactly when their "
        f"finite differences of order {order} vanish: "
        f"{format_math_list(format_equation([*row, 0], names) for row in rows)}.",
        "Choose the values with the largest coefficients first. Count the choices by their partial sums on the left, "
        "and discard a sum that the remaining values cannot cancel.",
    ]
    indices = sorted(range(len(ranges)), key=lambda index: sum(abs(row[index]) for row in rows))
    counts: Counter[State] = Counter({(0,) * equation_count: 1})
    while indices:
        index = indices.pop()
        extremes = [[[-row[other] * bound for bound in ranges[other]] for other in indices] for row in rows]
        limits = [range(sum(map(min, pairs)), sum(map(max, pairs)) + 1) for pairs in extremes]
        increments = [[row[index] * value for row in rows] for value in range(ranges[index][0], ranges[index][1] + 1)]
        counts = advance_counts(counts, partial(_list_partial_sums, increments=increments, limits=limits))
        if not counts:
            return None
        if indices:
            steps.append(f"After ${names[index]}$, the counts are {format_state_counts(counts)}.")
        else:
            steps.append(f"The number of choices that ${names[index]}$ completes to 0 is {counts.total()}.")
    if counts.total() < 3 or sum(map(len, steps)) > 900 * complexity:
        return None
    conditions = (rf"{low} \le {name} \le {high}" for name, (low, high) in zip(names, ranges, strict=True))
    statement = (
        f"{FIND} the number of polynomials $P$ with real coefficients and degree at most {order - 1}, constants and "
        "zero included, "
        f"[[such that|for which]] $P(k)$ is an integer for every integer $k$, and {format_math_list(conditions)}."
    )
    return create_instance(statement, rng, counts.total(), steps, degree=order - 1, ranges=ranges)


def _list_partial_sums(sums: State, increments: list[list[int]], limits: list[range]) -> Iterator[State]:
    for increment in increments:
        state = tuple(a + b for a, b in zip(sums, increment, strict=True))
        if all(value in limit for value, limit in zip(state, limits, strict=True)):
            yield state


TASK = Task(
    name="polynomial_interpolation",
    subject=Subject.INTERMEDIATE_ALGEBRA,
    skills=("polynomial_interpolation", "factor_theorem"),
    levels=(0.9, 4.2),
    generate=generate_instance,
)

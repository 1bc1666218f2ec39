"""The polynomials with bounded coefficients and given values, by peeling off one coefficient at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from math import isqrt
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_math_list,
    format_polynomial,
)
from ...instances import FIND, create_instance
from ...mathematics.arithmetic import format_total
from ...mathematics.polynomials import evaluate_polynomial
from ...mathematics.tables import State, advance_counts, format_state_counts
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity < 2:
        return _generate_evaluation(complexity, rng)
    degree = isqrt(2 * complexity) + (complexity >= 8)
    bound = rng.randint(3, 12) if complexity < 8 else rng.randint(4, 7 if complexity < 20 else 5)
    points = (2, 1, -1)[: 1 + (complexity >= 8) + (complexity >= 20)]
    example = [rng.randint(0, bound) for _ in range(degree + 1)]
    values = tuple(int(evaluate_polynomial(example, x)) for x in points)
    steps = [
        r"Write $P(x) = c + xQ(x)$. Then $Q(x) = (P(x) - c)/x$ must be an integer at each given point, and $Q$ is a "
        "polynomial of the same kind with one coefficient fewer.",
        f"Remove the coefficients from the constant term up. Count the choices by the values left at "
        f"{format_math_list(points)}, and discard a value that the remaining coefficients are too few to reach.",
    ]
    counts: Counter[State] = Counter({values: 1})
    for exponent in range(degree):
        powers = [[x**power for power in range(degree - exponent)] for x in points]
        ranges = [
            range(bound * sum(min(value, 0) for value in row), bound * sum(max(value, 0) for value in row) + 1)
            for row in powers
        ]
        counts = advance_counts(counts, partial(_list_quotients, points=points, bound=bound, ranges=ranges))
        steps.append(f"After the coefficient of degree {exponent}, the counts are {format_state_counts(counts)}.")
    terms = [count for state, count in sorted(counts.items()) if len(set(state)) == 1]
    if sum(terms) < 1 + complexity // 3 or sum(map(len, steps)) > 900 * complexity:
        return None
    steps.append(f"What remains is a constant, with one value at all points, so the total is ${format_total(terms)}$.")
    conditions = format_math_list(f"P({x}) = {value}" for x, value in zip(points, values, strict=True))
    statement = (
        f"{FIND} the number of polynomials $P$ of degree at most {degree} whose coefficients are all integers from "
        "0 to "
        f"{bound}, inclusive, and that [[satisfy|have]] {conditions}."
    )
    return create_instance(statement, rng, sum(terms), steps, degree=degree, bound=bound, points=points, values=values)


def _list_quotients(values: State, points: Sequence[int], bound: int, ranges: Sequence[range]) -> Iterator[State]:
    """Yield the values at `points` that are left after each possible constant term, if they lie in `ranges`."""
    for constant in range(values[0] % 2, bound + 1, 2):  # the first point is 2, and the others are units
        quotients = tuple((value - constant) // x for value, x in zip(values, points, strict=True))
        if all(quotient in allowed for quotient, allowed in zip(quotients, ranges, strict=True)):
            yield quotients


def _generate_evaluation(complexity: int, rng: Random) -> Instance:
    """Ask for the constant term that gives a polynomial one value."""
    coefficients, x = [rng.randint(1, 9) for _ in range(2 + complexity)], rng.randint(2, 5)
    value, constant = int(evaluate_polynomial(coefficients, x)), coefficients[0]
    steps = [
        f"Substituting $x = {x}$ gives ${value - constant} + c = {value}$.",
        f"So $c = {value} - {value - constant} = {constant}$.",
    ]
    statement = (
        f"The polynomial $P(x) = {format_polynomial([0, *coefficients[1:]])} + c$ [[satisfies|has]] "
        f"$P({x}) = {value}$. {FIND} $c$."
    )
    return create_instance(
        statement, rng, constant, steps, points=[x], values=[value], known_coefficients=coefficients[1:]
    )


TASK = Task(
    name="polynomial_value_count",
    subject=Subject.INTERMEDIATE_ALGEBRA,
    skills=("polynomial_evaluation", "remainder_theorem", "casework"),
    levels=(0.35, 4.0),
    generate=generate_instance,
)

"""A symmetric sum over the roots of a polynomial, by Newton's identities."""

from math import isqrt
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_math_list,
    format_polynomial,
    format_power,
    format_product,
    format_sum,
    format_tuple,
)
from ...instances import FIND, create_instance
from ...mathematics.polynomials import (
    sample_monic_polynomial,
)
from ...protocol import Instance, Task

_MAX_SOLUTION_LENGTH = 90_000


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    degree = 2 + isqrt(complexity)
    polynomial = sample_monic_polynomial(degree, rng, 9 if complexity < 3 else max(1, 4 - complexity // 10))
    index_count = 1 + complexity // 5 if complexity < 15 else 3 + (complexity - 4) // 14
    exponents = [1 + (complexity + 1) // 2]
    if index_count > 1:
        pool = range(1, 5 + isqrt(complexity // 6))
        exponents = sorted(rng.sample([*pool, *pool[: complexity // 20]], index_count), reverse=True)
    steps = [f"Let $p_k$ be the sum of the $k$th powers of the roots. By Vieta's formulas, $p_1 = {-polynomial[-2]}$."]
    power_sums = [degree, -polynomial[-2]]
    for k in range(2, sum(exponents) + 1):
        terms = [(-polynomial[degree - i], power_sums[k - i] if i < k else k) for i in range(1, min(k, degree) + 1)]
        power_sums.append(sum(a * b for a, b in terms))
        calculation = format_sum(format_product(term) for term in terms if term[0])
        steps.append(f"Newton's identity gives $p_{{{k}}} = {calculation} = {power_sums[k]}$.")
    if index_count > 1:
        steps.append(
            r"Let $M(a, \ldots, b)$ be the sum with these exponents over distinct indices, so $M(a) = p_a$. "
            r"Multiplying "
            "$M$ by $p_c$ also gives the terms in which the new index repeats an old one. So to append $c$, multiply "
            "by $p_c$, and subtract each $M$ that has $c$ added to one exponent."
        )
    answer = _compute_monomial_sum(tuple(exponents), power_sums, {}, steps)
    if (index_count > 2 and answer == 0) or sum(map(len, steps)) > _MAX_SOLUTION_LENGTH:
        return None
    indices = "ijklmnstu"[:index_count]
    monomial = " ".join(
        format_power(f"r_{index}", exponent) for index, exponent in zip(indices, exponents, strict=True)
    )
    scope = f"all ordered tuples ${format_tuple(indices)}$ of distinct indices" if index_count > 1 else "all $i$"
    roots = format_math_list(f"r_{{{index + 1}}}" for index in range(degree))
    statement = (
        f"Let {roots} be the complex [[roots|zeros]] of ${format_polynomial(polynomial)}$, with multiplicity. "
        f"{FIND} the sum of ${monomial}$ over {scope}."
    )
    return create_instance(statement, rng, answer, steps, polynomial=polynomial, exponents=exponents)


def _compute_monomial_sum(
    exponents: tuple[int, ...], power_sums: list[int], known_sums: dict[tuple[int, ...], int], steps: list[str]
) -> int:
    """Return the sum over distinct indices for the decreasing `exponents`, and extend `known_sums` and `steps`."""
    *rest, last = exponents
    if not rest:
        return power_sums[last]
    if exponents not in known_sums:
        merged = [
            sorted([*rest[:index], value + last, *rest[index + 1 :]], reverse=True) for index, value in enumerate(rest)
        ]
        factor, *repeats = (_compute_monomial_sum(tuple(key), power_sums, known_sums, steps) for key in (rest, *merged))
        known_sums[exponents] = power_sums[last] * factor - sum(repeats)
        calculation = format_sum([format_product([power_sums[last], factor]), *(-value for value in repeats)])
        steps.append(f"$M{format_tuple(exponents)} = {calculation} = {known_sums[exponents]}$.")
    return known_sums[exponents]


TASK = Task(
    name="root_power_sums",
    subject=Subject.INTERMEDIATE_ALGEBRA,
    skills=("vieta_formulas", "newton_identities"),
    levels=(0.5, 3.8),
    generate=generate_instance,
)

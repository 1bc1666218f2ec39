"""The number of roots of a polynomial in one or two variables modulo prime powers, by Hensel lifting."""

from collections.abc import Iterator
from math import comb, gcd, isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_factorization,
    format_list,
    format_polynomial,
    format_product,
    resolve_choices,
)
from ...mathematics.arithmetic import PRIMES, compute_valuation, format_congruence, format_total
from ...protocol import Instance, Task
from ._curve_points import generate_curve_instance


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity >= 10:
        return generate_curve_instance(complexity, rng)
    primes = sorted(rng.sample(PRIMES[:4], 1 + (complexity > 1)))
    exponents = {prime: rng.randint(1 + isqrt(complexity), 2 + isqrt(3 * complexity)) for prime in primes}
    modulus = prod(prime**exponent for prime, exponent in exponents.items())
    coefficients = [rng.randint(2, 12) if complexity == 0 else 1]
    center = rng.randint(-9, 9)
    for _ in range(1 + isqrt(complexity)):
        # Roots that are congruent modulo the primes make the lifting branch.
        root = center + rng.randint(-3, 3) * prod(
            prime ** rng.randint(0, 2) for prime in rng.sample(primes, min(2, len(primes)))
        )
        coefficients = [high - root * low for high, low in zip([0, *coefficients], [*coefficients, 0], strict=True)]
    coefficients[0] += rng.randint(0, 3) * prod(
        prime ** rng.randint(exponent // 2, exponent) for prime, exponent in exponents.items()
    )
    steps = (
        [
            f"By the Chinese remainder theorem, count the roots modulo each prime power in "
            f"${format_factorization(exponents)}$ and multiply."
        ]
        if len(primes) > 1
        else []
    )
    if complexity:
        steps.append(
            "Fix the base-$p$ digits of $x$ from the right. By Hensel's lemma a simple root modulo $p$ lifts "
            "uniquely, while a repeated root needs another substitution."
        )
    counts = []
    for prime, exponent in exponents.items():
        terms = list(_count_lifts(coefficients, prime, exponent, exponent, 0, 0, steps))
        counts.append(sum(terms))
        steps.append(f"The number of roots modulo {prime**exponent} is ${format_total(terms)}$.")
    if prod(counts) < min(1 + 2 * complexity, 6):
        return None
    if len(counts) > 1:
        steps.append(f"The product is ${format_product(counts)} = {prod(counts)}$.")
    modulus_text = format_factorization(exponents) if complexity > 3 else modulus
    statement = resolve_choices(
        rf"[[Find|Determine|Compute]] the number of integers $x$ with $0 \le x < {modulus_text}$ [[such that|for "
        rf"which]] "
        f"${format_polynomial(coefficients)}$ is [[divisible by|a multiple of]] ${modulus_text}$.",
        rng,
    )
    parameters = {"coefficients": coefficients, "prime_powers": list(exponents.items())}
    return Instance(statement=statement, answer=prod(counts), steps=steps, parameters=parameters)


def _count_lifts(
    coefficients: list[int], prime: int, exponent: int, precision: int, depth: int, residue: int, steps: list[str]
) -> Iterator[int]:
    """Yield the root counts modulo `prime**exponent` in the class of `residue` modulo `prime**depth`.

    With x = `residue` + `prime**depth` * t, the polynomial `coefficients` in t must vanish modulo `prime**precision`.
    """
    variable = "t" if depth else "x"
    context = f"For $x = {format_polynomial([residue, prime**depth], 't')}$" if depth else f"For $p = {prime}$"
    content = gcd(prime**precision, *coefficients)
    precision -= compute_valuation(content, prime)
    if precision == 0:
        steps.append(
            f"{context}, every coefficient is a multiple of {prime**exponent}, which gives "
            f"{format_count(prime ** (exponent - depth), 'root')}."
        )
        yield prime ** (exponent - depth)
        return
    coefficients = [value // content % prime**precision for value in coefficients]
    shifted = {digit: _substitute_digit(coefficients, digit, prime) for digit in range(prime)}
    roots = [digit for digit in range(prime) if shifted[digit][0] % prime == 0]
    repeated_roots = [digit for digit in roots if shifted[digit][1] % prime**2 == 0]
    simple_roots = [digit for digit in roots if digit not in repeated_roots]
    lift_count = prime ** (exponent - depth - precision)
    findings = [
        f"the simple root {digit} (giving {format_count(lift_count, 'value')} of $x$)" for digit in simple_roots
    ]
    findings += [f"the repeated root {digit}" for digit in repeated_roots]
    steps.append(
        f"{context}, the condition reduces to "
        f"${format_congruence(format_polynomial(coefficients, variable), 0, prime**precision)}$. "
        f"Modulo {prime} it has {format_list(findings or ['no root'])}."
    )
    yield from (lift_count for _ in simple_roots)
    for digit in repeated_roots:
        yield from _count_lifts(
            shifted[digit], prime, exponent, precision, depth + 1, residue + digit * prime**depth, steps
        )


def _substitute_digit(coefficients: list[int], digit: int, prime: int) -> list[int]:
    """Return the coefficients of f(`digit` + `prime` * t)."""
    return [
        prime**power
        * sum(
            value * comb(degree, power) * digit ** (degree - power)
            for degree, value in enumerate(coefficients)
            if degree >= power
        )
        for power in range(len(coefficients))
    ]


TASK = Task(
    name="polynomial_congruence_roots",
    subject=Subject.NUMBER_THEORY,
    skills=("hensel_lifting", "chinese_remainder_theorem"),
    levels=(0.6, 5.8),
    generate=generate_instance,
)

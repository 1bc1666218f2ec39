"""The sum of all integers with a given totient, by cases on the largest prime factor."""

from collections.abc import Iterator
from functools import cache
from math import isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    factorise,
    format_factorization,
    format_list,
    format_math_list,
    format_product,
    resolve_choices,
)
from ...mathematics.arithmetic import compute_totient, format_total, is_prime, list_divisors
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity == 0:
        n = rng.randint(4, 60)
        answer = compute_totient(n)
        factors = format_product(rf"\left(1 - \frac{{1}}{{{prime}}}\right)" for prime in factorise(n))
        statement = (
            f"[[Find|Determine]] the number of integers from 1 to {n} that are [[coprime|relatively prime]] to {n}."
        )
        steps = [
            rf"Each prime factor $p$ of {n} removes the fraction $1/p$ of the integers: ${n} \cdot {factors} = "
            rf"{answer}$."
        ]
        return Instance(
            statement=resolve_choices(statement, rng),
            answer=answer,
            steps=steps,
            parameters={"value": n, "is_inverse": False},
        )
    factor_count = complexity.bit_length() + isqrt(complexity // 8) + complexity // 26
    totient = 2 * rng.randint(1, 60) * prod(rng.choices((2, 3, 5, 7), (7, 4, 1, 1), k=factor_count - 1))
    primes = [divisor + 1 for divisor in list_divisors(totient) if is_prime(divisor + 1)]

    @cache
    def list_preimages(value: int, prime_count: int) -> list[int]:
        """Return the integers with the totient `value` whose prime factors are in `primes[:prime_count]`."""
        if prime_count == 0:
            return [1] if value == 1 else []
        return list_preimages(value, prime_count - 1) + [
            power * cofactor
            for power, quotient in _list_prime_powers(primes[prime_count - 1], value)
            for cofactor in list_preimages(quotient, prime_count - 1)
        ]

    min_count, max_count = max(2, 2 * complexity - 6) + complexity**2 // 20, 8 + 4 * complexity + complexity**2 // 10
    if not min_count <= len(list_preimages(totient, len(primes))) <= max_count:
        return None
    steps = [
        rf"The totient is multiplicative and $\varphi(p^k) = p^{{k-1}}(p - 1)$, so $p - 1$ divides {totient} for "
        rf"each prime factor $p$ of $n$. The possible primes are {format_list(primes)}.",
        "Write $n = qr$, where $q$ is the full power of the largest prime factor, so that $r$ has only smaller primes.",
    ]
    subtotals, impossible_powers = [], []
    for index, prime in reversed(list(enumerate(primes))):
        for power, quotient in _list_prime_powers(prime, totient):
            if cofactors := sorted(list_preimages(quotient, index)):
                subtotals.append(power * sum(cofactors))
                texts = [format_factorization(factorise(cofactor)) for cofactor in cofactors]
                steps.append(
                    rf"If $q = {power}$, then $\varphi(r) = {quotient}$, so $r$ is {format_math_list(texts, 'or')}. "
                    rf"This contributes ${power} \cdot {sum(cofactors)} = {subtotals[-1]}$."
                )
            else:
                impossible_powers.append(power)
    steps.append(
        f"If $q$ is {format_list(sorted(impossible_powers), 'or')}, the smaller primes cannot supply the remaining "
        f"factor of the totient."
    )
    steps.append(f"The sum is ${format_total(subtotals)}$.")
    statement = resolve_choices(
        rf"[[Find|Compute|Determine]] the sum of all positive integers $n$ [[such that|for which]] $\varphi(n) = "
        rf"{totient}$, where $\varphi$ is Euler's totient function.",
        rng,
    )
    return Instance(
        statement=statement, answer=sum(subtotals), steps=steps, parameters={"value": totient, "is_inverse": True}
    )


def _list_prime_powers(prime: int, totient: int) -> Iterator[tuple[int, int]]:
    """Yield each power of `prime` whose totient divides `totient`, with the quotient."""
    power = prime
    while totient % (power - power // prime) == 0:
        yield power, totient // (power - power // prime)
        power *= prime


TASK = Task(
    name="inverse_totient",
    subject=Subject.NUMBER_THEORY,
    skills=("euler_totient", "case_analysis"),
    levels=(0.5, 4.8),
    generate=generate_instance,
)

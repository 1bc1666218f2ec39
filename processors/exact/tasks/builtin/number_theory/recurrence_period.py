"""The period of a linear recurrence modulo m, by the roots of its characteristic polynomial."""

from collections import Counter
from itertools import product
from math import gcd, isqrt, lcm, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    factorise,
    format_linear_combination,
    format_list,
    format_math_list,
    format_polynomial,
    format_power,
    format_tuple,
    resolve_choices,
)
from ...mathematics.arithmetic import PRIMES, format_congruence
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    order = 1 + (complexity >= 3) + (complexity >= 10) + (complexity >= 20) + (complexity >= 45)
    primes = sorted(rng.sample(PRIMES[1 : 5 + complexity // 8], 1 + isqrt(complexity // 2)))
    exponents = {prime: rng.randint(1, 2) if complexity > 7 else 1 for prime in primes}
    modulus = prod(prime**exponent for prime, exponent in exponents.items())
    coefficients = [rng.randint(1 + (order == 1), 9) for _ in range(order)]
    initial_terms = [rng.randint(1, 9) for _ in range(order)]
    if gcd(coefficients[0] * initial_terms[0], modulus) > 1:
        return None
    characteristic = [*(-value for value in coefficients), 1]
    steps = [
        f"The characteristic polynomial is $f(x) = {format_polynomial(characteristic)}$. A shift by $k$ terms acts "
        f"as the remainder of $x^k$ modulo $f$, which repeated squaring gives, and $k$ is a period exactly when "
        f"the shift restores the initial state ${format_tuple(initial_terms)}$."
        if order > 1
        else (
            f"Each step multiplies by {coefficients[0]}, and $k$ is a period exactly when $k$ steps restore the "
            f"first term."
        )
    ]
    periods = []
    for prime, exponent in exponents.items():
        bound, reason = _bound_period(characteristic, prime)
        period, prime_power = bound * prime ** (exponent - 1), prime**exponent
        lifting = f" Passing to {prime_power} multiplies it by at most {prime}." if exponent > 1 else ""
        steps.append(f"Modulo {prime}, {reason}, so the period divides {bound}.{lifting}")
        trials = []
        for factor in factorise(period):
            while period % factor == 0:
                state = _shift_state(coefficients, initial_terms, period // factor, prime_power)
                trials.append(f"${format_tuple(state) if order > 1 else state[0]}$ for $k = {period // factor}$")
                if state != [term % prime_power for term in initial_terms]:
                    break
                period //= factor
        steps.append(
            f"Try removing each prime factor from the bound. Modulo {prime_power} the shifted state is "
            f"{format_list(trials)}, so the least period is {period}."
        )
        periods.append(period)
    if len(periods) > 1:
        steps.append(
            f"The period modulo {modulus} is the least common multiple of {format_list(periods)}, which is "
            f"{lcm(*periods)}."
        )
    symbols = ["a_n", *(f"a_{{n+{index}}}" for index in range(1, order + 1))]
    rule = format_linear_combination(reversed(list(zip(coefficients, symbols, strict=False))))
    definitions = format_math_list(
        [*(f"a_{index} = {term}" for index, term in enumerate(initial_terms)), f"{symbols[order]} = {rule}"]
    )
    statement = resolve_choices(
        rf"A sequence [[is defined by|satisfies]] {definitions} for $n \ge 0$. [[Find|Determine]] the "
        rf"[[smallest|least]] positive integer $k$ such that ${format_congruence('a_{n+k}', 'a_n', modulus)}$ for "
        rf"all $n \ge 0$.",
        rng,
    )
    parameters = {"coefficients": coefficients, "initial_terms": initial_terms, "modulus": modulus}
    return Instance(statement=statement, answer=lcm(*periods), steps=steps, parameters=parameters)


def _bound_period(characteristic: list[int], prime: int) -> tuple[int, str]:
    """Return a period modulo the odd `prime` and its justification, for a `characteristic` of degree at most 5."""
    if len(characteristic) == 2:
        return prime - 1, "Fermat's little theorem applies"
    factors: Counter[tuple[int, ...]] = Counter()
    cofactor = [value % prime for value in characteristic]
    for degree in (1, 2):
        for lower_terms in product(range(prime), repeat=degree):
            while len(cofactor) > 2 * degree and (quotient := _divide_exactly(cofactor, lower_terms, prime)):
                factors[*lower_terms, 1] += 1
                cofactor = quotient
    factors[tuple(cofactor)] += 1
    bound = lcm(*(prime ** (len(factor) - 1) - 1 for factor in factors))
    factorization = "".join(format_power(f"({format_polynomial(factor)})", count) for factor, count in factors.items())
    reason = (
        f"trial division gives the irreducible factorization ${factorization}$. The roots of a factor of degree $d$ "
        f"have orders that divide ${prime}^d - 1$"
    )
    if (multiplicity := max(factors.values())) > 1:
        multiplier = prime if multiplicity <= prime else prime**2
        return bound * multiplier, f"{reason}, and the repeated factor multiplies the period by at most {multiplier}"
    return bound, reason


def _divide_exactly(dividend: list[int], lower_terms: tuple[int, ...], prime: int) -> list[int] | None:
    """Return the quotient modulo `prime` by the monic polynomial with `lower_terms`, or None if a remainder is left."""
    values, degree = list(dividend), len(lower_terms)
    for top in reversed(range(degree, len(values))):
        for index, term in enumerate(lower_terms, top - degree):
            values[index] = (values[index] - term * values[top]) % prime
    return None if any(values[:degree]) else values[degree:]


def _shift_state(coefficients: list[int], initial_terms: list[int], shift: int, modulus: int) -> list[int]:
    """Return the consecutive terms that start at the index `shift`, modulo `modulus`."""
    order = len(coefficients)
    remainder = [1] + [0] * (order - 1)
    for bit in f"{shift:b}":
        square = [0] * (2 * order)
        for first, second in product(range(order), repeat=2):
            square[first + second + int(bit)] += remainder[first] * remainder[second]
        for degree in reversed(range(order, 2 * order)):
            for index, coefficient in enumerate(coefficients):
                square[degree - order + index] += coefficient * square[degree]
        remainder = [value % modulus for value in square[:order]]
    terms = list(initial_terms)
    for _ in range(order):
        terms.append(sum(value * term for value, term in zip(coefficients, terms[-order:], strict=True)))
    return [
        sum(value * term for value, term in zip(remainder, terms[start:], strict=False)) % modulus
        for start in range(order)
    ]


TASK = Task(
    name="recurrence_period",
    subject=Subject.NUMBER_THEORY,
    skills=("linear_recurrences", "finite_fields", "multiplicative_order"),
    levels=(0.6, 5.2),
    generate=generate_instance,
)

"""Radicals that cancel, in a sum of nested radicals or in a denominator multiplied by its conjugates."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise, product
from math import gcd, isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_number,
    format_square_root,
)
from ...instances import FIND, create_instance
from ...mathematics.arithmetic import list_divisors
from ...protocol import Instance, Task

type Surd = dict[int, int]  # the coefficient of the square root of each squarefree integer


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_telescoping if complexity < 10 else _generate_reciprocal)(complexity, rng)


def _generate_telescoping(complexity: int, rng: Random) -> Instance | None:
    # The terms are the differences along a path of radicands between two squares, so all other roots cancel.
    first_root, last_root = rng.sample(range(1, 13 + complexity), 2)
    radicands = [value for value in range(2, 30 + 2 * complexity) if isqrt(value) ** 2 != value]
    path = [first_root**2, *rng.sample(radicands, 1 + complexity // 2), last_root**2]
    terms = [(rng.randrange(min(3, 1 + (complexity + 1) // 2)), p, q) for p, q in pairwise(path)]
    rng.shuffle(terms)
    steps, parts, encoded_terms = [], [], []
    for kind, p, q in terms:
        sign, high, low = (1, q, p) if q > p else (-1, p, q)
        high_root, low_root = format_square_root(high), format_square_root(low)
        if kind == 0:
            text = rf"\frac{{{high - low}}}{{{high_root} + {low_root}}}"
            reason = f"Multiplying the numerator and denominator by ${high_root} - {low_root}$"
        elif kind == 1:
            text = rf"\sqrt{{{high + low} - {format_square_root(4 * high * low)}}}"
            reason = (
                f"Since ${high} + {low} = {high + low}$ and ${high} \\cdot {low} = {high * low}$, the "
                f"radicand is a square, and taking its positive root"
            )
        else:
            text = rf"\frac{{{high - low}}}{{\sqrt{{{high + low} + {format_square_root(4 * high * low)}}}}}"
            reason = f"The denominator is the root of $({high_root} + {low_root})^2$, and rationalizing it"
        if isqrt(high * low) ** 2 == high * low:
            return None
        parts.append((sign, text))
        encoded_terms.append((kind, sign, high - low, high + low, high * low))
        steps.append(f"{reason} gives ${text} = {high_root} - {low_root}$.")
    answer = last_root - first_root
    steps.append(
        f"With their signs, all irrational roots cancel in pairs, which leaves ${last_root} - {first_root} = {answer}$."
    )
    statement = (
        f"[[Simplify|Evaluate|Compute|Find the exact value of]] "
        f"${format_linear_combination(parts)}$[[| as an integer]]."
    )
    return create_instance(statement, rng, answer, steps, terms=encoded_terms)


def _generate_reciprocal(complexity: int, rng: Random) -> Instance | None:
    """Rationalize a denominator. Each further prime under the roots doubles the number of conjugates."""
    primes = sorted(rng.sample((2, 3, 5, 7, 11), 1 + isqrt(complexity // 5)))
    basis = list_divisors(prod(primes))
    radicands = sorted({1, *primes, *rng.sample(basis, 1 + complexity // 12)})
    surd = {radicand: rng.choice((-2, -1, 1, 1, 2, 3)) for radicand in radicands}
    numerator, denominator = {1: 1}, surd
    steps = [
        "Changing the sign of every term whose radicand is divisible by a prime gives a conjugate. Multiplying the "
        "numerator and the denominator by it removes that prime from the denominator."
    ]
    for prime in reversed(primes):
        conjugate = {radicand: -value if radicand % prime == 0 else value for radicand, value in denominator.items()}
        if conjugate == denominator:
            return None
        numerator, denominator = _multiply_surds(numerator, conjugate), _multiply_surds(denominator, conjugate)
        divisor = gcd(*numerator.values(), *denominator.values())
        numerator, denominator = (
            {radicand: value // divisor for radicand, value in part.items()} for part in (numerator, denominator)
        )
        steps.append(
            f"Removing {prime}{f' and cancelling {divisor}' * (divisor > 1)} leaves the numerator "
            f"${_format_surd(numerator)}$ and the denominator ${_format_surd(denominator)}$."
        )
    if 1 not in numerator:
        return None
    answer = Fraction(numerator[1], denominator[1])
    steps.append(f"The term without a root is ${format_number(answer)}$.")
    statement = (
        rf"The number $\frac{{1}}{{{_format_surd(surd)}}}$ [[can be written|has a representation]] as $\sum_d c_d "
        rf"\sqrt{{d}}$, where $d$ ranges "
        f"over the positive divisors of {basis[-1]} and each $c_d$ is rational. {FIND} $c_1$."
    )
    return create_instance(statement, rng, answer, steps, terms=list(surd.items()), primes=primes)


def _multiply_surds(left: Surd, right: Surd) -> Surd:
    result: Counter[int] = Counter()
    for (p, a), (q, b) in product(left.items(), right.items()):
        common_factor = gcd(p, q)
        result[p * q // common_factor**2] += a * b * common_factor
    return {radicand: value for radicand, value in sorted(result.items()) if value}


def _format_surd(surd: Surd) -> str:
    return format_linear_combination(
        (value, rf"\sqrt{{{radicand}}}" * (radicand > 1)) for radicand, value in surd.items()
    )


TASK = Task(
    name="radical_cancellation",
    subject=Subject.INTERMEDIATE_ALGEBRA,
    skills=("radicals", "rationalizing"),
    levels=(0.8, 3.0),
    generate=generate_instance,
)

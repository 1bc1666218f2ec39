"""Arithmetic on polynomials, as lists of integer coefficients with the constant term first."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from math import comb
from random import Random


def sample_monic_polynomial(degree: int, rng: Random, bound: int = 5) -> list[int]:
    """Return a monic polynomial whose constant term is not 0."""
    constant = rng.choice((-1, 1)) * rng.randint(1, bound)
    return [constant, *(rng.randint(-bound, bound) for _ in range(degree - 1)), 1]


def multiply_polynomials(*factors: Sequence[int]) -> list[int]:
    result = [1]
    for factor in factors:
        previous, result = result, [0] * (len(result) + len(factor) - 1)
        for i, a in enumerate(previous):
            for j, b in enumerate(factor):
                result[i + j] += a * b
    return result


def convolve_binomially(left: Sequence[int], right: Sequence[int]) -> list[int]:
    """Return the product of two exponential generating functions."""
    coefficients = [0] * (len(left) + len(right) - 1)
    for (i, a), (j, b) in product(enumerate(left), enumerate(right)):
        coefficients[i + j] += a * b * comb(i + j, i)
    return coefficients


def reduce_polynomial(dividend: Sequence[int], divisor: Sequence[int]) -> list[int]:
    """Return the remainder of `dividend` by the monic `divisor`, padded to the degree of `divisor`."""
    degree = len(divisor) - 1
    remainder = [*dividend, *[0] * (degree - len(dividend))]
    while len(remainder) > degree:
        leading = remainder.pop()
        for index in range(degree):
            remainder[index - degree] -= leading * divisor[index]
    return remainder


def evaluate_polynomial(coefficients: Sequence[int], x: int | Fraction) -> Fraction:
    return Fraction(sum(coefficient * x**degree for degree, coefficient in enumerate(coefficients)))

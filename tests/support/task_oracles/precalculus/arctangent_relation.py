"""Solve for the coefficients from signed valuations, then evaluate the angles numerically."""

from collections import Counter
from fractions import Fraction
from math import atan, pi

import numpy as np

MAX_COMPLEXITY = 20


def compute_valuations(tangent):
    """Return the exponents of the odd primes in the norm, signed by which square root of -1 `tangent` is."""
    b, a = tangent.as_integer_ratio()
    norm, valuations = a * a + b * b, Counter()
    for prime in range(3, 200):
        while prime % 4 == 1 and norm % prime == 0:
            norm //= prime
            valuations[prime] += 1 if b * pow(a, -1, prime) % prime < prime / 2 else -1
    assert norm <= 2
    return valuations


def compute_answer(tangents, target=None, multiplier=1):
    angles = [atan(Fraction(tangent)) for tangent in tangents]
    if target is None:
        return float(np.tan(sum(angles)))
    columns = [compute_valuations(Fraction(tangent)) for tangent in [*tangents, target]]
    matrix = np.array([[column[prime] for column in columns] for prime in set().union(*columns)])
    coefficients = np.linalg.solve(matrix[:, :-1], matrix[:, -1])
    return float(multiplier * (atan(Fraction(target)) - coefficients @ angles) / pi)

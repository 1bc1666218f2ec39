"""Sums over numerical roots."""

from itertools import permutations
from math import prod

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(polynomial, exponents):
    tuples = permutations(np.roots(polynomial[::-1]).tolist(), len(exponents))
    total = sum(prod(root**exponent for root, exponent in zip(roots, exponents, strict=True)) for roots in tuples)
    return round(complex(total).real)

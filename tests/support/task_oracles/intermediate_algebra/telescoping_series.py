"""Extrapolates numerical partial sums in 1/N."""

from math import prod

import numpy as np

MAX_COMPLEXITY = 10


def compute_answer(numerator, shifts):
    n = np.arange(1.0, 64_001)
    terms = np.polyval(numerator[::-1], n) / prod(n + shift for shift in shifts)
    first, second, third = (terms[:count].sum() for count in (16_000, 32_000, 64_000))
    return float((8 * third - 6 * second + first) / 3)

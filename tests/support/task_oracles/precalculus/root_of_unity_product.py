"""Multiply the values numerically."""

from math import gcd, pi

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(polynomial, order, is_primitive):
    exponents = np.array([k for k in range(order) if not is_primitive or gcd(k, order) == 1])
    return float(np.polyval(polynomial[::-1], np.exp(2j * pi * exponents / order)).prod().real)

"""Evaluate the factors on a grid that contains every zero, or midway between its points."""

from math import lcm, pi

import numpy as np

MAX_COMPLEXITY = 12


def compute_answer(factors, divisors=None):
    grid_size = 4 * lcm(*(frequency for _, a, _, _, b in factors for frequency in (a - b, a + b)))
    x = np.arange(grid_size) * 2 * pi / grid_size

    if divisors is None:
        x += pi / grid_size
        values = np.prod([getattr(np, f)(a * x) + sign * getattr(np, g)(b * x) for f, a, sign, g, b in factors], axis=0)
        return 2 * int((values > 0).sum()) / grid_size

    def find_zeros(terms):
        return np.any(
            [abs(getattr(np, f)(a * x) + sign * getattr(np, g)(b * x)) < 1e-11 for f, a, sign, g, b in terms], axis=0
        )

    return int((find_zeros(factors) & ~find_zeros(divisors)).sum())

"""Matches the values of every lower half of the polynomial with those of every upper half."""

from collections import Counter

import numpy as np

MAX_COMPLEXITY = 20


def tabulate_values(exponents, bound, points):
    coefficients = np.indices((bound + 1,) * len(exponents)).reshape(len(exponents), -1).T
    return coefficients @ np.power.outer(points, exponents).T


def compute_answer(points, values, degree=0, bound=0, known_coefficients=None):
    if known_coefficients:
        return values[0] - int(np.polyval([*known_coefficients[::-1], 0], points[0]))
    lower, upper = (tabulate_values(half, bound, points) for half in np.array_split(range(degree + 1), 2))
    upper_counts = Counter(map(tuple, upper.tolist()))
    return sum(upper_counts[tuple(row)] for row in (values - lower).tolist())

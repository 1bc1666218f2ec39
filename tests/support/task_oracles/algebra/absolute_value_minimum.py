"""Evaluates the expression at every multiple of 1/60, or wherever enough absolute values, inner or outer, are 0."""

from fractions import Fraction
from itertools import combinations

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(terms, is_nested=False):
    if not is_nested:
        grid = np.arange(-3000, 3001)
        return Fraction(int(sum(sign * abs(a * grid - 60 * b) for sign, a, b in terms).min()), 60)
    planes = [[*a, b + offset] for a, b, c in terms for offset in (-c, 0, c)]
    systems = np.array(planes, dtype=float)[list(combinations(range(len(planes)), len(terms[0][0])))]
    systems = systems[abs(np.linalg.det(systems[..., :-1])) > 0.5]
    points = np.linalg.solve(systems[..., :-1], systems[..., -1:])[..., 0]
    return float(sum(abs(abs(points @ a - b) - c) for a, b, c in terms).min())

"""Solves the linear system of all substitutions numerically."""

from fractions import Fraction

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(right_side, start, substitution=(), weight=(), terms=(), period=None):
    if period:
        x = np.arange(period)
        matrix = sum(factor * np.eye(period)[np.polyval(argument[::-1], x) % period] for factor, argument in terms)
        return float(np.linalg.solve(matrix, np.polyval(right_side[::-1], x))[start])
    a, b, c, d = substitution
    orbit = [Fraction(start)]
    for _ in range(12):
        orbit.append((a * orbit[-1] + b) / (c * orbit[-1] + d))
    unknowns = list(dict.fromkeys(orbit))
    matrix = np.eye(len(unknowns))
    for index, x in enumerate(unknowns):
        matrix[index, unknowns.index(orbit[index + 1])] += np.polyval(weight[::-1], float(x))
    return float(np.linalg.solve(matrix, np.polyval(right_side[::-1], [float(x) for x in unknowns]))[0])

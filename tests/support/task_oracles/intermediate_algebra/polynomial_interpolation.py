"""Extends the table of finite differences, or extrapolates every choice of the first values."""

from fractions import Fraction
from itertools import pairwise, product
from math import comb

import numpy as np

MAX_COMPLEXITY = 20


def count_polynomials(degree, ranges):
    first_values = np.array(list(product(*(range(low, high + 1) for low, high in ranges[: degree + 1]))))
    matrix = np.vander(range(len(ranges)), degree + 1)
    values = np.rint(matrix @ np.linalg.solve(matrix[: degree + 1], first_values.T)).T
    lows, highs = np.transpose(ranges)
    return int(((lows <= values) & (values <= highs)).all(axis=1).sum())


def compute_answer(numerator=0, denominator=(), node_count=0, point=0, **bounded_values):
    if bounded_values:
        return count_polynomials(**bounded_values)
    row = [Fraction(numerator, sum(c * k**i for i, c in enumerate(denominator))) for k in range(1, node_count + 1)]
    total = 0
    for order in range(node_count):
        total += row[0] * comb(point - 1, order)
        row = [b - a for a, b in pairwise(row)]
    return total

"""Tries every integer in range if all slopes are 1 or -1, and otherwise the zero for every choice of signs."""

from fractions import Fraction

import numpy as np

MAX_COMPLEXITY = 20


def sum_solution_floors(layers):
    lines = [layers[0]]
    for constant, slope in layers[1:]:
        lines = [(factor * b + constant, factor * a + slope) for b, a in lines for factor in (2, -2)]
    total = 0
    for p, q in {Fraction(-b, a).as_integer_ratio() for b, a in lines}:
        value = 0
        for constant, slope in layers:
            value = 2 * abs(value) + slope * p + constant * q
        total += 0 if value else p // q
    return total


def compute_answer(shifts=(), target=0, layers=None):
    if layers:
        return sum_solution_floors(layers)
    values = grid = np.arange(-sum(shifts) - target, sum(shifts) + target + 1)
    for shift in shifts:
        values = abs(values - shift)
    return int((grid[values == target] ** 2).sum())

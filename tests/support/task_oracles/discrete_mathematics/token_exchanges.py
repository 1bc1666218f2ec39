"""Finds the rational trade counts that gain one token, and clears their denominators."""

from fractions import Fraction
from math import lcm

MAX_COMPLEXITY = 20


def compute_answer(trades):
    rows = [[*map(Fraction, column), Fraction(index == 0)] for index, column in enumerate(zip(*trades, strict=True))]
    for index in range(len(rows)):
        rows[index:] = sorted(rows[index:], key=lambda row: row[index] == 0)
        pivot = [value / rows[index][index] for value in rows[index]]
        rows = [[a - row[index] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[index] = pivot
    return lcm(*(row[-1].denominator for row in rows))

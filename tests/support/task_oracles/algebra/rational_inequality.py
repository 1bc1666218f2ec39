"""Evaluates the numerator and the denominator at every integer in range."""

from itertools import product
from math import prod

MAX_COMPLEXITY = 20


def count_pairs(curves, numerator_count, radius):
    count = 0
    for x, y in product(range(-radius, radius + 1), repeat=2):
        values = [q * (x * x + y * y) + a * x + b * y + c for q, a, b, c in curves]
        count += all(values[numerator_count:]) and prod(values) <= 0
    return count


def compute_answer(factors=None, **two_variables):
    if two_variables:
        return count_pairs(**two_variables)
    total = 0
    for x in range(-60, 61):
        values = [(sum(c * x**i for i, c in enumerate(coefficients)), power) for coefficients, power in factors]
        denominator = prod(value**-power for value, power in values if power < 0)
        if denominator and prod(value**power for value, power in values if power > 0) * denominator <= 0:
            total += x
    return total

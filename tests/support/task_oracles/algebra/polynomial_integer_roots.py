"""Tests the discriminant for every k in range, or divides out one integer root at a time."""

from functools import cache
from math import isqrt

MAX_COMPLEXITY = 20


@cache
def find_root_sums(degree, point, value):
    if degree == 1:
        return {point - value}
    divisors = [d for d in range(-abs(value), abs(value) + 1) if d and value % d == 0]
    return {point - d + rest for d in divisors for rest in find_root_sums(degree - 1, point, value // d)}


def compute_answer(shift=0, offset=0, **higher_degree):
    if higher_degree:
        return sum(map(abs, find_root_sums(**higher_degree)))
    limit = abs(offset + shift * shift) + 2 * abs(shift) + 2
    return sum(
        abs(k)
        for k in range(-limit, limit + 1)
        if (discriminant := k * k - 4 * (shift * k + offset)) >= 0 and isqrt(discriminant) ** 2 == discriminant
    )

from math import isqrt

MAX_COMPLEXITY = 5


def compute_answer(n, weight):
    pairs = [(isqrt(n - weight * y * y), y) for y in range(1, isqrt(n // weight) + 1)]
    return sum(x for x, y in pairs if x * x + weight * y * y == n and (weight > 1 or x <= y))

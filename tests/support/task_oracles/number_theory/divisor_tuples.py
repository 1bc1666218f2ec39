from functools import cache
from math import gcd, isqrt, lcm

MAX_COMPLEXITY = 8


def compute_answer(n, size, power, conditions):
    divisors = {divisor for low in range(1, isqrt(n) + 1) if n % low == 0 for divisor in (low, n // low)}

    @cache
    def list_successors(index, x):
        kind, value = conditions[index]
        return [y for y in divisors if is_satisfied(kind, value, x, y)]

    @cache
    def count_completions(index, first, x, total):
        if index == size - 1:
            is_closed = len(conditions) < size or is_satisfied(*conditions[-1], x, first)
            return is_closed and round(total ** (1 / power)) ** power == total
        return sum(count_completions(index + 1, first, y, total * y) for y in list_successors(index, x))

    return sum(count_completions(0, x, x, x) for x in divisors)


def is_satisfied(kind, value, x, y):
    if kind in ("lcm", "gcd"):
        return (lcm if kind == "lcm" else gcd)(x, y) == value
    return value % (x * y) == 0 if kind == "divisor" else x * y % value == 0

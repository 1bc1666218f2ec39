from itertools import product
from math import gcd, isqrt

MAX_COMPLEXITY = 8


def compute_answer(a, b, c, n):
    # Write x = g * u and y = g * v with coprime u and v. Then u divides a * n, v divides b * n, and g must be integral.
    return sum(
        gcd(u, v) == 1 and n * (a * v + b * u) % (c * u * v) == 0
        for u, v in product(list_divisors(a * n), list_divisors(b * n))
    )


def list_divisors(n):
    return {divisor for low in range(1, isqrt(n) + 1) if n % low == 0 for divisor in (low, n // low)}

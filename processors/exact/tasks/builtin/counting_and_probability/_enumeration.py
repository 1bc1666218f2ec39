"""Coefficients that the counting tasks share."""

from collections.abc import Sequence
from math import comb, factorial, prod


def compute_binomial(n: int, k: int) -> int:
    """Return the binomial coefficient, or 0 unless 0 <= `k` <= `n`."""
    return comb(n, k) if 0 <= k <= n else 0


def compute_multinomial(counts: Sequence[int]) -> int:
    """Return the number of arrangements of a multiset with the multiplicities `counts`."""
    return factorial(sum(counts)) // prod(map(factorial, counts))

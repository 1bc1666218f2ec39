"""Sums the conjugacy class sizes over all cycle types."""

from collections import Counter
from math import factorial, prod

MAX_COMPLEXITY = 12


def list_partitions(total, max_part):
    if total == 0:
        yield ()
    for part in range(1, min(total, max_part) + 1):
        yield from ((part, *rest) for rest in list_partitions(total - part, part))


def compute_answer(size, exponents, fixed_counts, is_minimum):
    def is_match(lengths):
        counts = [sum(length for length in lengths if exponent % length == 0) for exponent in exponents]
        return (
            counts[0] == fixed_counts[0] and all(a >= b for a, b in zip(counts, fixed_counts, strict=True))
            if is_minimum
            else counts == fixed_counts
        )

    return sum(
        factorial(size) // prod(length**count * factorial(count) for length, count in Counter(lengths).items())
        for lengths in list_partitions(size, size)
        if is_match(lengths)
    )

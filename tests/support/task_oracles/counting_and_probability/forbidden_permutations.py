"""Computes the permanent by dynamic programming over column subsets."""

from collections import Counter
from itertools import product

MAX_COMPLEXITY = 10


def compute_answer(size, forbidden):
    counts = Counter({0: 1})
    for row in range(1, size + 1):
        allowed = [1 << column for column in range(1, size + 1) if column not in dict(forbidden).get(row, ())]
        previous, counts = counts, Counter()
        for (mask, count), bit in product(previous.items(), allowed):
            if not mask & bit:
                counts[mask | bit] += count
    return counts.total()

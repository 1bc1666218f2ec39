"""Tracks the distribution of the `rank` largest results, or enumerates the outcomes without ties."""

from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np

MAX_COMPLEXITY = 12


def compute_answer(ranges, rank, are_distinct):
    if are_distinct:
        outcomes = np.sort(
            np.stack(np.meshgrid(*(np.arange(a, b + 1, dtype=np.int8) for a, b in ranges)), axis=-1).reshape(
                -1, len(ranges)
            )
        )
        results = outcomes[np.diff(outcomes).all(axis=1), -rank]
        return Fraction(int(results.sum()), len(results))
    counts = Counter({(): 1})
    for low, high in ranges:
        previous, counts = counts, Counter()
        for (largest, count), value in product(previous.items(), range(low, high + 1)):
            counts[tuple(sorted((*largest, value))[-rank:])] += count
    return Fraction(sum(largest[0] * count for largest, count in counts.items()), counts.total())

"""Adds one element at a time to a table indexed by size and residue, or enumerates the spaced subsets."""

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(limit, extras, subset_size, modulus, residue, differences):
    if differences:
        subsets = [()]
        for _ in range(subset_size):
            subsets = [
                (*s, a)
                for s in subsets
                for a in range(max(s, default=0) + 1, limit + 1)
                if all(a - d not in s for d in differences)
            ]
        return sum(sum(subset) % modulus == residue for subset in subsets)
    counts = np.zeros((subset_size + 1, modulus), dtype=object)
    counts[0, 0] = 1
    for element in (*range(1, limit + 1), *extras):
        counts[1:] += np.roll(counts[:-1], element, axis=1)
    return counts[subset_size, residue]

"""Extends the string one letter at a time, memoized on the unused pairs. Long strings use arborescences."""

from collections import Counter
from functools import cache
from itertools import pairwise
from math import factorial, prod

import numpy as np

MAX_COMPLEXITY = 20
_MAX_ENUMERATED_LENGTH = 18


def compute_answer(word, blocks):
    if len(word) > _MAX_ENUMERATED_LENGTH:
        return count_avoiding_trails(Counter(pairwise(word)), word[-1], blocks)

    @cache
    def count_strings(letter, pairs):
        indexes = [pairs.index(pair) for pair in set(pairs) if pair[0] == letter]
        return sum(count_strings(pairs[i][1], pairs[:i] + pairs[i + 1 :]) for i in indexes) if pairs else 1

    return count_strings(word[0], tuple(sorted(pairwise(word))))


def count_avoiding_trails(arcs, end, blocks):
    """Sum over the allowed successors of each block's first arc. A key with a third item is a joined pair of arcs."""
    if blocks:
        (x, y, z), *rest = blocks
        successors = [arc for arc in arcs if arc[0] == y and arc[1] != z]
        return sum(
            count_avoiding_trails(arcs - Counter([(x, y), arc]) + Counter([(x, arc[1], y)]), end, rest)
            for arc in successors
        )
    letters = sorted({arc[0] for arc in arcs} | {end}, key=lambda letter: letter == end)
    matrix = np.zeros((len(letters), len(letters)), dtype=int)
    for (source, target, *_), count in arcs.items():
        matrix[letters.index(source), letters.index(target)] += count
    degrees = matrix.sum(axis=1)
    tree_count = round(np.linalg.det((np.diag(degrees) - matrix)[:-1, :-1]))
    return tree_count * prod(map(factorial, [*(degrees[:-1] - 1), degrees[-1]])) // prod(map(factorial, arcs.values()))

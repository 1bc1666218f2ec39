"""Minimizes over subsets of the columns, or counts over all permutations."""

from functools import cache
from itertools import permutations

import numpy as np

MAX_COMPLEXITY = 12


def compute_answer(costs, max_cost):
    if max_cost:
        orders = list_permutations(len(costs))
        return int((sum(np.array(row)[columns] for row, columns in zip(costs, orders, strict=True)) <= max_cost).sum())

    @cache
    def minimize_cost(columns):
        row = costs[len(columns) - 1]
        return min((row[column] + minimize_cost(columns - {column}) for column in columns), default=0)

    return minimize_cost(frozenset(range(len(costs))))


@cache
def list_permutations(size):
    return np.array(list(permutations(range(size))), dtype=np.int8).T.copy()

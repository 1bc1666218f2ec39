"""Removes the corner that holds the largest number, recursively."""

from functools import cache
from itertools import pairwise

MAX_COMPLEXITY = 12


def compute_answer(inner, outer, even_cells):
    @cache
    def count_fillings(shape):
        corners = [i for i, (length, below) in enumerate(pairwise((*shape, 0))) if length > max(below, inner[i])]
        if (sum(shape) - sum(inner)) % 2 and not (
            corners := [i for i in corners if [i + 1, shape[i]] not in even_cells]
        ):
            return 0
        return sum(count_fillings((*shape[:i], shape[i] - 1, *shape[i + 1 :])) for i in corners) if corners else 1

    return count_fillings(tuple(outer))

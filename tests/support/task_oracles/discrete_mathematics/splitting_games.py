"""Searches the game tree, without Grundy values."""

from functools import cache
from itertools import product

MAX_COMPLEXITY = 4


def compute_answer(moves, can_split, needs_unequal_sides, rows, limit):
    @cache
    def is_winning(position):
        for (index, length), move in product(enumerate(position), moves):
            for left in range((length - move) // 2 + 1 if can_split else int(length >= move)):
                if needs_unequal_sides and left == length - move - left != 0:
                    continue
                successor = (*position[:index], left, length - move - left, *position[index + 1 :])
                if not is_winning(tuple(sorted(row for row in successor if row >= min(moves)))):
                    return True
        return False

    return sum(length for length in range(1, limit + 1) if not is_winning((*rows, length)))

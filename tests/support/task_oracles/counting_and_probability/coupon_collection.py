"""Applies first-step analysis to the remaining quotas."""

from fractions import Fraction
from functools import cache

MAX_COMPLEXITY = 12


def compute_answer(weights, quotas, blank_count, goals):
    @cache
    def compute_expectation(remaining):
        moves = [
            (weights[i], (*remaining[:i], quota - 1, *remaining[i + 1 :])) for i, quota in enumerate(remaining) if quota
        ]
        if any(not any(remaining[index] for index in goal) for goal in goals):
            return 0
        numerator = sum(weights) + blank_count + sum(weight * compute_expectation(state) for weight, state in moves)
        return Fraction(numerator, sum(weight for weight, _ in moves))

    return compute_expectation(tuple(quotas))

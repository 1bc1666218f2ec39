"""Enumerates the values of each variable, memoized on the remaining sum."""

from functools import cache

MAX_COMPLEXITY = 12


def compute_answer(variables, chain_length, target, min_gap):
    @cache
    def count_chains(length, previous, remainder):
        if length == 0:
            return int(remainder == 0)
        values = range(previous + 1, remainder // length + 1) if length > 1 else [remainder] * (remainder > previous)
        return sum(count_chains(length - 1, value, remainder - value) for value in values)

    @cache
    def count_solutions(index, remainder, previous=-99):
        if index == len(variables):
            return count_chains(chain_length, 0, remainder)
        minimum, maximum, divisor = variables[index]
        values = range(minimum, min(remainder, maximum or remainder) + 1)
        return sum(
            count_solutions(index + 1, remainder - value, value if min_gap else 0)
            for value in values
            if value % divisor == 0 and abs(value - previous) >= min_gap
        )

    return count_solutions(0, target)

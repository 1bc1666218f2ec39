from fractions import Fraction
from itertools import combinations_with_replacement, product
from math import inf
from statistics import multimode

MAX_COMPLEXITY = 10


def count_lists(size, total, median, mode, max_value):
    halves = (range(1, median + 1), range(median, max_value + 1))
    pairs = product(*(combinations_with_replacement(values, size // 2) for values in halves))
    lists = [(*lower, median, *upper) for lower, upper in pairs if sum(lower) + median + sum(upper) == total]
    return sum(multimode(entries) == [mode] for entries in lists)


def compute_answer(size, mean, median=None, mode=None, max_value=None):
    if max_value:
        return count_lists(size, int(size * Fraction(mean)), median, mode, max_value)
    if median is None:
        return size * mean - (size - 1)
    least_sum = inf
    for frequency in range(2, size):
        sums = {0: 0}  # the least sum of the smallest entries, by their number
        for value in range(1, max(median, mode) + size):
            previous_sums, sums = sums, {}
            for (length, total), repeats in product(
                previous_sums.items(), [frequency] if value == mode else range(frequency)
            ):
                if length + repeats < size and (value != median or length <= size // 2 < length + repeats):
                    sums[length + repeats] = min(sums.get(length + repeats, inf), total + repeats * value)
        least_sum = min(least_sum, sums.get(size - 1, inf))
    return size * mean - least_sum

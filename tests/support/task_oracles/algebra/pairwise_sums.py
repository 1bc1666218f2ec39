"""Removes each pair's sum from the list."""

MAX_COMPLEXITY = 20


def is_valid(values, count, sums):
    remaining = list(sums)
    for index, value in enumerate(values):
        for other in values[:index]:
            if value + other not in remaining:
                return False
            remaining.remove(value + other)
    return not remaining

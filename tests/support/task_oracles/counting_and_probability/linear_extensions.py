"""Counts the chains of downward-closed subsets."""

from functools import cache

MAX_COMPLEXITY = 12


def compute_answer(item_count, constraints):
    prerequisites = {1 << item: sum(1 << a for a, b in constraints if b == item) for item in range(1, item_count + 1)}

    @cache
    def count_orders(remaining):
        available = [bit for bit, mask in prerequisites.items() if remaining & bit and not remaining & mask]
        return sum(count_orders(remaining ^ bit) for bit in available) if remaining else 1

    return count_orders(sum(prerequisites))

"""Recurses backward from the end, one maximal straight segment at a time."""

from functools import cache

MAX_COMPLEXITY = 12


def compute_answer(end, blocked, upper, lower, turn_count):
    def is_allowed(x, y):
        is_outside = (upper is not None and y > x + upper) or (lower is not None and y < x - lower)
        return min(x, y) >= 0 and not is_outside and [x, y] not in blocked

    @cache
    def count_paths(x, y, dx, dy, segment_count):
        if (x, y) == (0, 0) or segment_count == 0:
            return int((x, y) == (0, 0) and not segment_count)
        total = 0
        while is_allowed(x := x - dx, y := y - dy):
            total += count_paths(x, y, dy, dx, segment_count and segment_count - 1)
        return total

    return sum(count_paths(*end, dx, 1 - dx, turn_count and turn_count + 1) for dx in (0, 1))

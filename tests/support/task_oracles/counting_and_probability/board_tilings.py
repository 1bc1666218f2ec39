"""Counts the matchings of the grid graph by removing its first vertex."""

from functools import cache
from itertools import product

MAX_COMPLEXITY = 12


def compute_answer(height, width, holes, has_isolated_squares):
    @cache
    def count_matchings(cells, must_match=frozenset()):
        if not cells:
            return 1
        (x, y), rest = cells[0], cells[1:]
        partners = {cell for cell in ((x, y + 1), (x + 1, y)) if cell in rest}
        total = sum(count_matchings(tuple(c for c in rest if c != p), must_match - {p, (x, y)}) for p in partners)
        if (x, y) not in must_match:
            total += count_matchings(rest, must_match | partners if has_isolated_squares else must_match)
        return total

    cells = product(range(1, width + 1), range(1, height + 1))
    return count_matchings(tuple((x, y) for x, y in cells if (y, x) not in map(tuple, holes)))

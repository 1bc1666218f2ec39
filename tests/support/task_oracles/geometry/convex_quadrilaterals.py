"""Count the pairs of crossing diagonals."""

from itertools import combinations

MAX_COMPLEXITY = 12


def compute_answer(points, is_empty):
    def is_separating(a, b, c, d):
        return ((c - a) / (b - a)).imag * ((d - a) / (b - a)).imag < 0

    def has_interior_point(a, c, b, d):
        edges = ((a, b), (b, c), (c, d), (d, a))
        return any(
            len({((point - start) / (end - start)).imag > 0 for start, end in edges}) == 1
            for point in vertices - {a, b, c, d}
        )

    vertices = {complex(*point) for point in points}
    return sum(
        len({*first, *second}) == 4
        and is_separating(*first, *second)
        and is_separating(*second, *first)
        and not (is_empty and has_interior_point(*first, *second))
        for first, second in combinations(combinations(vertices, 2), 2)
    )

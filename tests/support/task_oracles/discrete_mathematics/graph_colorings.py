"""Enumerates the partitions of the vertices into independent sets."""

from math import perm

MAX_COMPLEXITY = 10


def compute_answer(vertex_count, edges, color_count):
    colorings = [(0,)]
    for vertex in range(2, vertex_count + 1):
        neighbors = [u - 1 for u, v in edges if v == vertex]
        colorings = [
            (*colors, color)
            for colors in colorings
            for color in set(range(max(colors) + 2)) - {colors[u] for u in neighbors}
        ]
    return sum(perm(color_count, max(colors) + 1) for colors in colorings)

"""Integrate the length of the region's vertical cross sections."""

from itertools import combinations, pairwise

from support.task_oracles.geometry._slabs import integrate_slabs

MAX_COMPLEXITY = 20


def compute_answer(triangles, overlap_count=None):
    edge_lists = [list(combinations(triangle, 2)) for triangle in triangles]
    lines = [(d - b, a - c, a * d - b * c) for edges in edge_lists for (a, b), (c, d) in edges]

    def compute_height(x):
        sections = [
            sorted(b + (d - b) * (x - a) / (c - a) for (a, b), (c, d) in edges if min(a, c) < x < max(a, c))
            for edges in edge_lists
        ]
        sections = list(filter(None, sections))
        height = 0
        for lower, upper in pairwise(sorted(y for section in sections for y in section)):
            depth = sum(bottom <= lower < top for bottom, top in sections)
            height += (upper - lower) * (depth == overlap_count if overlap_count else depth > 0)
        return height

    return integrate_slabs(lines, max(x for triangle in triangles for x, _ in triangle), compute_height)

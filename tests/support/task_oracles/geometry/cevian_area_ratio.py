"""Construct the points in Cartesian coordinates."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise

from support.task_oracles.geometry._slabs import list_slabs

MAX_COMPLEXITY = 12


def compute_signed_area(p, q, r):
    return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])


def list_region_ratios(cevians):
    """Integrate over vertical slabs, and identify each region by the lines below it."""
    vertices = [(0, 0), (1, 0), (0.1**0.5, 1)]
    segments = [(vertices[index - 1], vertex) for index, vertex in enumerate(vertices)]
    for index, ratios in enumerate(cevians):
        start, end = vertices[index - 2], vertices[index - 1]
        for m, n in ratios:
            segments.append((vertices[index], [(n * a + m * b) / (m + n) for a, b in zip(start, end, strict=True)]))
    lines = [(d - b, a - c, a * d - b * c) for (a, b), (c, d) in segments]
    ratios = Counter()
    for left, right in list_slabs(lines, 1):
        x = (left + right) / 2
        heights = [(c - a * x) / b for a, b, c in lines]
        for lower, upper in pairwise(sorted(y for y in heights if -1e-12 < y < min(heights[0], heights[2]) + 1e-12)):
            ratios[tuple(y <= lower for y in heights[3:])] += 2 * (right - left) * (upper - lower)
    return sorted(ratios.values(), reverse=True)


def compute_answer(constructions=(), triangle=(), area=1, cevians=(), rank=1):
    if cevians:
        return area * list_region_ratios(cevians)[rank - 1]
    points = [(0, 0), (1, 0), (0, 1)]
    for operation, first, second, third, fourth in constructions:
        if operation == "divide":
            ratio = Fraction(third, third + fourth)
        else:
            start, end = (
                compute_signed_area(points[third], points[fourth], points[index]) for index in (first, second)
            )
            ratio = Fraction(start, start - end)
        points.append([a + ratio * (b - a) for a, b in zip(points[first], points[second], strict=True)])
    return area * abs(compute_signed_area(*(points[index] for index in triangle)))


def list_inverse_answers(constructions, triangle, inner_area):
    return [Fraction(inner_area) / compute_answer(constructions, triangle, 1)]

"""Solves for every preimage or periodic point exactly."""

from fractions import Fraction
from itertools import pairwise

MAX_COMPLEXITY = 12


def find_periodic_points(heights, depth):
    segments = [(i, b - a, a - i * (b - a)) for i, (a, b) in enumerate(pairwise(heights))]
    branches = segments  # the last unit interval visited, and the composed map
    for _ in range(depth - 1):
        branches = [
            (j, slope * m, slope * c + intercept)
            for i, m, c in branches
            for j, slope, intercept in segments[min(heights[i : i + 2]) : max(heights[i : i + 2])]
        ]
    points = set()
    for numerator, denominator in {Fraction(c, 1 - m).as_integer_ratio() for _, m, c in branches}:
        orbit = [numerator]
        while len(orbit) <= depth and 0 <= orbit[-1] <= len(segments) * denominator:
            _, slope, intercept = segments[min(orbit[-1] // denominator, len(segments) - 1)]
            orbit.append(slope * orbit[-1] + intercept * denominator)
        if orbit[depth:] == [numerator] and numerator not in orbit[1:depth]:
            points.add((numerator, denominator))
    return points


def compute_answer(heights, depth, target=None):
    if target is None:
        return len(find_periodic_points(heights, depth))
    values = {Fraction(2 * target + 1, 2)}
    for _ in range(depth):
        offsets = [(i, (value - a) / (b - a)) for value in values for i, (a, b) in enumerate(pairwise(heights))]
        values = {i + offset for i, offset in offsets if 0 <= offset <= 1}
    return len(values)

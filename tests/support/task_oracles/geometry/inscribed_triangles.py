"""Classify every triangle by its side lengths in the complex plane."""

import cmath
from itertools import combinations
from math import pi

MAX_COMPLEXITY = 20


def compute_answer(vertex_count, marked, query):
    points = [cmath.rect(1, 2 * pi * vertex / vertex_count) for vertex in marked]
    if query == "angle":
        return abs(cmath.phase((points[1] - points[0]) / (points[2] - points[0]))) * 180 / pi
    squared_sides = (
        sorted(abs(p - q) ** 2 for p, q in combinations(triangle, 2)) for triangle in combinations(points, 3)
    )
    if query == "incongruent":
        return len({(round(a, 7), round(b, 7)) for a, b, c in squared_sides if a + b > c + 1e-9})
    return sum(a + b > c + 1e-9 and (query == "acute" or min(b - a, c - b) > 1e-9) for a, b, c in squared_sides)

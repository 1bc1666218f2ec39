"""Construct the points as complex numbers, by intersecting lines."""

import cmath
import math
from itertools import combinations

MAX_COMPLEXITY = 20


def intersect_lines(p, direction, q, other_direction):
    return p + direction * ((q - p) / other_direction).imag / (direction / other_direction).imag


def construct_point(operation, p, q, r=0j, s=0j):
    match operation:
        case "midpoint":
            return (p + q) / 2
        case "foot":
            return intersect_lines(p, 1j * (r - q), q, r - q)
        case "reflection":
            return q + (r - q) * ((p - q) / (r - q)).conjugate()
        case "circumcenter":
            return intersect_lines((p + q) / 2, 1j * (p - q), (p + r) / 2, 1j * (p - r))
        case "orthocenter":
            return intersect_lines(p, 1j * (q - r), q, 1j * (p - r))
        case _:  # an inversion at p maps the circle to a line
            return p + 1 / intersect_lines(0, 1 / (s - p), 1 / (q - p), 1 / (r - p) - 1 / (q - p))


def compute_answer(squared_sides, constructions, targets):
    a, b, c = squared_sides
    points = [cmath.rect(c**0.5, math.acos((a + c - b) / (2 * (a * c) ** 0.5))), 0j, complex(a**0.5)]
    for operation, indices in constructions:
        points.append(construct_point(operation, *(points[index] for index in indices)))
    if not targets:
        sides = (sorted(abs(p - q) ** 2 for p, q in combinations(triple, 2)) for triple in combinations(points, 3))
        return sum(a + b > c * (1 + 1e-10) for a, b, c in sides)
    return abs(points[targets[0]] - points[targets[1]]) ** 2

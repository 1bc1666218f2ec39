"""Solve the tangency conditions numerically, by Newton's method."""

from fractions import Fraction
from itertools import combinations
from math import dist

import numpy as np

MAX_COMPLEXITY = 20


def sum_curvatures(a, b, c, bound):
    """Solve Descartes' quadratic in every gap."""
    d = a + b + c + 2 * (a * b + b * c + c * a) ** 0.5
    return d + sum(sum_curvatures(*pair, d, bound) for pair in combinations((a, b, c), 2)) if d < bound + 1e-6 else 0.0


def compute_answer(radii, gaps=(), targets=(), bound=None):
    if bound:
        return sum_curvatures(*(float(1 / Fraction(radius)) for radius in radii), bound)
    a, b, c = (float(Fraction(radius)) for radius in radii)
    x = ((a + b) ** 2 + (a + c) ** 2 - (b + c) ** 2) / (2 * (a + b))
    circles = [(0, 0, a), (a + b, 0, b), (x, ((a + c) ** 2 - x * x) ** 0.5, c)]
    for gap in gaps:
        neighbors = np.array([circles[index] for index in gap])
        contacts = [(p[:2] * q[2] + q[:2] * p[2]) / (p[2] + q[2]) for p, q in combinations(neighbors, 2)]
        circle = np.append(np.mean(contacts, axis=0), 0)
        for _ in range(10):
            offsets = circle[:2] - neighbors[:, :2]
            distances = np.hypot(*offsets.T)
            jacobian = np.column_stack([offsets / distances[:, None], -np.ones(3)])
            circle -= np.linalg.solve(jacobian, distances - neighbors[:, 2] - circle[2])
        circles.append(circle)
    if len(targets) == 1:
        return float(circles[targets[0]][2])
    sides = [dist(circles[first][:2], circles[second][:2]) for first, second in combinations(targets, 2)]
    return sides[0] ** 2 if len(targets) == 2 else sum(sides)

"""Run the Floyd-Warshall algorithm, with crossings found by Cramer's rule."""

from itertools import pairwise, permutations
from math import dist

import numpy as np

MAX_COMPLEXITY = 12


def compute_answer(start, goal, walls, checkpoints):
    def is_blocked(source, target):
        dx, dy = target[0] - source[0], target[1] - source[1]
        for (a, b), (c, d) in walls:
            if determinant := dx * (d - b) - dy * (c - a):
                x, y = a - source[0], b - source[1]
                if 0 < (x * (d - b) - y * (c - a)) / determinant < 1 and 0 < (x * dy - y * dx) / determinant < 1:
                    return True
        return False

    points = [start, goal, *checkpoints, *(point for wall in walls for point in wall)]
    distances = np.array([[np.inf if is_blocked(p, q) else dist(p, q) for q in points] for p in points])
    for index in range(len(points)):
        distances = np.minimum(distances, distances[:, [index]] + distances[[index]])
    orders = permutations(range(2, 2 + len(checkpoints)))
    return float(min(sum(distances[leg] for leg in pairwise([0, *order, 1])) for order in orders))

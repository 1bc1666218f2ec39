"""Evaluates the expression at the least-squares solution, or at each point where enough forms reach their limits."""

from itertools import combinations

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(equations, target, is_piecewise=False):
    if not is_piecewise:
        matrix = np.array(equations, dtype=float)
        assert np.linalg.matrix_rank([*matrix[:, :-1], target]) == len(equations)
        return round(float(np.linalg.lstsq(matrix[:, :-1], matrix[:, -1])[0] @ target), 5)
    planes = [[*form, limit] for *forms, limit in equations for form in forms]
    systems = np.array(list(combinations(planes, len(target))), dtype=float)
    systems = systems[abs(np.linalg.det(systems[..., :-1])) > 0.5]
    points = np.linalg.solve(systems[..., :-1], systems[..., -1:])[..., 0]
    errors = sum(abs(np.maximum(points @ first, points @ second) - limit) for first, second, limit in equations)
    return float(np.ptp(points[errors < 1e-8] @ target))

"""Tries every choice of the variables that are at a bound."""

from itertools import product

import numpy as np

MAX_COMPLEXITY = 20


def compute_maximum(equations, bounds):
    """Projects each choice onto the equations by least squares, moving only the variables that it leaves free."""
    matrix, totals = np.array(equations)[:, :-1], np.array(equations)[:, -1]
    corners = np.array(list(product((-1, 0, 1), repeat=len(bounds)))) * bounds
    corners = corners[(corners == 0).sum(axis=1) == len(equations)]
    inverses = np.linalg.pinv(matrix * (corners == 0)[:, None, :])
    points = corners + (inverses @ (totals - corners @ matrix.T)[..., None])[..., 0]
    is_feasible = (abs(points) - bounds < 1e-9).all(axis=1) & (abs(points @ matrix.T - totals) < 1e-9).all(axis=1)
    return float((points[is_feasible] ** 2).sum(axis=1).max())


def compute_answer(bounds, weights=(), total=0, equations=None):
    if equations:
        return compute_maximum(equations, bounds)
    values = []
    for choice in product(*([low, high, None] for low, high in bounds)):
        if conductance := sum(1 / weight for weight, value in zip(weights, choice, strict=True) if value is None):
            level = (total - sum(filter(None, choice))) / conductance
            point = [level / weight if value is None else value for weight, value in zip(weights, choice, strict=True)]
            if all(low - 1e-9 <= x <= high + 1e-9 for x, (low, high) in zip(point, bounds, strict=True)):
                values.append(sum(weight * x * x for weight, x in zip(weights, point, strict=True)))
    return min(values)

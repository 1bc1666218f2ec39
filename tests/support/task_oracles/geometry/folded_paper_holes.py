"""Apply the folds to every lattice point of the sheet."""

import numpy as np

MAX_COMPLEXITY = 12


def compute_answer(side, folds, punch):
    original = np.indices((side + 1, side + 1)).reshape(2, -1)
    x, y = original.astype(float)
    for a, b, c in folds:
        scale = 2 * np.maximum(a * x + b * y - c, 0) / (a * a + b * b)
        x, y = x - scale * a, y - scale * b
    return int(original[0][(x == punch[0]) & (y == punch[1])].sum())

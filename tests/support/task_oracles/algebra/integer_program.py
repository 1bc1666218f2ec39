"""Tests every point of a box that contains the feasible region."""

import numpy as np

MAX_COMPLEXITY = 12


def compute_answer(limits, profits):
    matrix = np.array(limits)
    points = np.indices((matrix[:, -1:] // matrix[:, :-1]).min(axis=0) + 1).reshape(len(profits), -1)
    return int((profits @ points)[(matrix[:, :-1] @ points <= matrix[:, -1:]).all(axis=0)].max())

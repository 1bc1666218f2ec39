"""Square the candidate with NumPy."""

import numpy as np

MAX_COMPLEXITY = 20


def is_valid(values, matrix):
    if len(values) != np.size(matrix):
        return False
    return np.array_equal(np.linalg.matrix_power(np.reshape(values, np.shape(matrix)), 2), matrix)

"""Raises the divisor's companion matrix to each exponent."""

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(divisor, terms=(), point=0, factors=None):
    matrix = np.eye(len(divisor) - 1, k=-1, dtype=int)
    matrix[:, -1] = [-value for value in divisor[:-1]]
    if factors:
        vector = np.eye(len(matrix), dtype=int)[0]
        for factor in factors:
            vector = sum(sign * np.linalg.matrix_power(matrix, exponent) @ vector for sign, exponent in factor)
        return int(abs(vector).sum())
    remainder = sum(coefficient * np.linalg.matrix_power(matrix, exponent)[:, 0] for coefficient, exponent in terms)
    return sum(int(value) * point**degree for degree, value in enumerate(remainder))

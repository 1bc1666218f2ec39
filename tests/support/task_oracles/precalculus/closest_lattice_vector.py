"""Test the integer points in growing cubes around the target for membership in the lattice."""

import numpy as np

MAX_COMPLEXITY = 6


def compute_answer(basis, target):
    dimension, inverse = len(target), np.linalg.pinv(basis)
    for radius in range(1, 30):
        offsets = np.indices((2 * radius + 1,) * dimension).reshape(dimension, -1).T - radius
        points = offsets + target
        is_member = (np.rint(points @ inverse) @ basis == points).all(axis=1)
        minimum = (offsets[is_member] ** 2).sum(axis=1).min(initial=10**6)
        if minimum <= (radius + 1) ** 2:
            return int(minimum)
    raise AssertionError(f"no lattice point is within distance 30 of target {target}")

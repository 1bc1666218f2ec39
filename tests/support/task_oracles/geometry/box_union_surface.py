"""Count the faces between occupied and empty voxels."""

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(boxes, overlap_count):
    counts = np.zeros((np.max(boxes) + 2,) * 3, dtype=int)
    for box in boxes:
        counts[tuple(slice(lower + 1, upper + 1) for lower, upper in box)] += 1
    voxels = counts == overlap_count if overlap_count else counts > 0
    return int(sum(np.diff(voxels, axis=axis).sum() for axis in range(3)))

"""Tests every assignment, and requires exactly one to be consistent."""

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(claims, is_first_knight):
    masks = np.arange(1 << len(claims), dtype=np.int32)
    if is_first_knight is not None:
        masks = masks[masks & 1 == is_first_knight]
    for index, (group, counts) in enumerate(claims):
        knight_counts = np.bitwise_count(masks & sum(1 << person - 1 for person in group))
        masks = masks[np.isin(range(len(group) + 1), counts)[knight_counts] == masks >> index & 1]
    (mask,) = masks
    return sum(index + 1 for index in range(len(claims)) if mask >> index & 1)

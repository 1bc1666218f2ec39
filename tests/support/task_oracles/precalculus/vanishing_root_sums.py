"""Match the numerical subset sums of two halves of the allowed roots."""

from collections import defaultdict
from math import pi

import numpy as np

MAX_COMPLEXITY = 12


def list_subset_sums(exponents, order, allows_adjacent):
    """Return the bit mask and the rounded sum of each subset of `exponents`."""
    masks, sums = np.zeros(1, int), np.zeros(1, complex)
    for k in exponents:
        is_kept = allows_adjacent | (masks << 1 >> k == 0)
        masks = np.append(masks, masks[is_kept] | 1 << k)
        sums = np.append(sums, sums[is_kept] + np.exp(2j * pi * k / order))
    return zip(masks.tolist(), sums.round(7).tolist(), strict=True)


def compute_answer(order, excluded, subset_size=None, max_size=None):
    exponents = [k for k in range(order) if k not in excluded]
    left, right = (list_subset_sums(half, order, max_size is None) for half in np.array_split(exponents, 2))
    masks_by_sum = defaultdict(list)
    for mask, total in right:
        masks_by_sum[-total].append(mask)
    masks = [mask | other for mask, total in left for other in masks_by_sum.get(total, ())]
    if max_size is None:
        return sum(mask.bit_count() == subset_size for mask in masks)
    return sum(mask.bit_count() <= max_size and not mask & (mask << 1 | mask >> order - 1) for mask in masks)

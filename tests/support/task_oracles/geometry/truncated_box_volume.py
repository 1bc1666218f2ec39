"""Integrate the cross-sectional area, which is piecewise quadratic, by Gaussian quadrature."""

from itertools import combinations, pairwise

import numpy as np

from support.task_oracles.geometry._slabs import integrate_slabs

MAX_COMPLEXITY = 8


def compute_section_area(lines, width):
    def compute_height(x):
        upper = min((c - a * x) / b for a, b, c in lines if b > 0)
        return max(0, upper - max((c - a * x) / b for a, b, c in lines if b < 0))

    return integrate_slabs(lines, width, compute_height)


def compute_answer(sides, cuts, allows_violation=False):
    if allows_violation:  # a point that satisfies every cut is in all of the solids that omit one cut
        volumes = [compute_answer(sides, subset) for subset in combinations(cuts, len(cuts) - 1)]
        return sum(volumes) - (len(cuts) - 1) * compute_answer(sides, cuts)
    width, depth, height = sides
    planes = [*cuts, (0, -1, 0, 0), (0, 1, 0, depth)]
    triples = np.array(list(combinations([*planes, (-1, 0, 0, 0), (1, 0, 0, width)], 3)), dtype=float)
    triples = triples[abs(np.linalg.det(triples[:, :, :3])) > 0.5]
    heights = np.linalg.solve(triples[:, :, :3], triples[:, :, 3:])[:, 2, 0].clip(0, height).round(11)
    return sum(
        (top - bottom) / 2 * compute_section_area([(a, b, d - c * z) for a, b, c, d in planes], width)
        for bottom, top in pairwise(sorted({0, height, *heights.tolist()}))
        for z in ((top + bottom + node * (top - bottom)) / 2 for node in (-(3**-0.5), 3**-0.5))
    )

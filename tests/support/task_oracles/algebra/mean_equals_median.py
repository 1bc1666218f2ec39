"""Finds the zeros of mean minus median on each interval where the order of the entries is fixed."""

from itertools import combinations, pairwise

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(entries):
    if len(entries[0]) == 2:
        lines = entries
    else:
        lines = [(c - sign * a * b, sign * a) for c, a, b in entries for sign in (1, -1)]
    crossings = {(d - b) / (a - c) for (b, a), (d, c) in combinations(lines, 2) if a != c}
    nodes = np.array(sorted({-1e4, *crossings, 1e4}))
    values = [c + a * (abs(nodes - corner[0]) if corner else nodes) for c, a, *corner in entries]
    points = zip(nodes, (np.mean(values, axis=0) - np.median(values, axis=0)).round(11), strict=True)
    return float(sum({round(x + (y - x) * u / (u - v), 9) for (x, u), (y, v) in pairwise(points) if u * v <= 0}))

"""Chooses the cheapest subset of edges to repeat, by dynamic programming over degree parities."""

from math import inf

import numpy as np

MAX_COMPLEXITY = 12


def compute_answer(edges, lengths, reverse_lengths):
    if reverse_lengths:
        return minimize_directed_time(edges, lengths, reverse_lengths)
    parities = np.arange(2 << max(map(max, edges)))
    totals = np.where(parities == 0, 0, inf)
    for (u, v), length in zip(edges, lengths, strict=True):
        totals = np.minimum(totals[parities ^ (1 << u | 1 << v)] + length, totals + 2 * length)
    return int(totals[0])


def minimize_directed_time(edges, lengths, reverse_lengths):
    """Enumerate the net flows outside a spanning tree, which determine those on it."""
    basis = np.eye(max(map(max, edges)) + 1)[2:]
    incidence = np.array([basis[:, v] - basis[:, u] for u, v in edges]).T
    tree = list({v: index for index, (_, v) in enumerate(edges)}.values())
    others = [index for index in range(len(edges)) if index not in tree]
    flows = np.zeros((len(edges), 3 ** len(others)))
    flows[others] = np.indices([3] * len(others)).reshape(len(others), -1) - 1
    flows[tree] = np.linalg.solve(incidence[:, tree], -incidence @ flows).round()
    flows = flows[:, (abs(flows) <= 1).all(axis=0)]
    return int((lengths @ (flows >= 0) + reverse_lengths @ (flows <= 0)).min())

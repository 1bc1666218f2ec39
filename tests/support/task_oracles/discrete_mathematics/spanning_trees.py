"""Counts acyclic edge selections, memoized on their connected components, or uses bordered determinants."""

from collections import Counter
from itertools import combinations

import numpy as np

MAX_COMPLEXITY = 20
_MAX_ENUMERATED_VERTEX_COUNT = 9


def compute_answer(vertex_count, edges, required, marked, quota):
    if marked or vertex_count > _MAX_ENUMERATED_VERTEX_COUNT:
        optional = [edge for edge in edges if edge not in required + marked]
        return sum(
            count_extensions(vertex_count, [*required, *subset], optional) for subset in combinations(marked, quota)
        )
    counts = Counter({tuple(range(vertex_count + 1)): 1})
    for u, v in required + [edge for edge in edges if edge not in required]:
        previous, counts = counts, Counter() if (u, v) in map(tuple, required) else counts.copy()
        for labels, count in previous.items():
            low, high = sorted((labels[u], labels[v]))
            if low != high:
                counts[tuple(low if label == high else label for label in labels)] += count
    return counts[(0, *[1] * vertex_count)]


def count_extensions(vertex_count, forced, optional):
    """Count the spanning trees that consist of all `forced` edges and some `optional` ones."""
    basis = np.eye(vertex_count + 1)[:, 2:]
    border, incidence = (np.array([basis[u] - basis[v] for u, v in edges]) for edges in (forced, optional))
    matrix = np.block([[incidence.T @ incidence, border.T], [border, np.zeros((len(forced), len(forced)))]])
    return round(abs(np.linalg.det(matrix)))

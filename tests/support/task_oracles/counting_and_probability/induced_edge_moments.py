"""Averages over every vertex subset."""

from fractions import Fraction

import numpy as np

MAX_COMPLEXITY = 12


def compute_answer(vertex_count, edges, sample_size, exponent, max_edge_count):
    masks = np.arange(1 << vertex_count)
    masks = masks[np.bitwise_count(masks) == sample_size]
    edge_counts = sum((masks >> (u - 1)) & (masks >> (v - 1)) & 1 for u, v in edges)
    edge_counts = edge_counts[edge_counts <= (max_edge_count or len(edges))]
    return Fraction(int((edge_counts**exponent).sum()), len(edge_counts))

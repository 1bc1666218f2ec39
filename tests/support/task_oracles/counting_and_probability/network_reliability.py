"""Conditions on the connected component of the lowest vertex, over all vertex subsets."""

from fractions import Fraction
from functools import cache
from math import prod

MAX_COMPLEXITY = 12


def compute_answer(vertex_count, edges, probabilities):
    failures = [
        (1 << u - 1 | 1 << v - 1, 1 - float(Fraction(p))) for (u, v), p in zip(edges, probabilities, strict=True)
    ]
    all_failed = [
        prod(failure for edge, failure in failures if edge & mask == edge) for mask in range(1 << vertex_count)
    ]

    @cache
    def compute_reliability(mask):
        components = [part for part in range(1, mask, 2) if part & mask == part]
        return 1 - sum(
            compute_reliability(part) * all_failed[mask] / all_failed[part] / all_failed[mask ^ part]
            for part in components
        )

    return float(compute_reliability((1 << vertex_count) - 1))

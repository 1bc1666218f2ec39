"""Sums the expected edge traversals, from a high power of the transition matrix."""

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(vertex_count, edges, durations, can_reverse):
    arcs = [(0, 1), *((u, v) for u, v in edges), *((v, u) for u, v in edges)]
    transitions = np.array([[v == w and (can_reverse or u != x) for w, x in arcs] for u, v in arcs], dtype=float)
    transitions /= transitions.sum(axis=1, keepdims=True)
    transitions[[v == vertex_count for _, v in arcs]] = 0
    elapsed = transitions @ [0, *durations, *durations]
    for _ in range(24):  # each iteration doubles the number of moves
        elapsed, transitions = elapsed + transitions @ elapsed, transitions @ transitions
    return float(elapsed[0])

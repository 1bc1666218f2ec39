"""Solves the absorbing Markov chain on pattern prefixes numerically."""

from itertools import product

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(weights, patterns):
    states = sorted({pattern[:end] for pattern in patterns for end in range(len(pattern) + 1)})
    matrix = np.eye(len(states))
    for (index, state), (letter, weight) in product(enumerate(states), weights.items()):
        if state not in patterns:
            successor = max((prefix for prefix in states if (state + letter).endswith(prefix)), key=len)
            matrix[index, states.index(successor)] -= weight / sum(weights.values())
    return float(np.linalg.solve(matrix, [float(state == patterns[0]) for state in states])[0])

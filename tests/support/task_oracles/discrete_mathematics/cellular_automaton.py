"""Raises the transition matrix to a power by repeated squaring."""

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(state, modulus, offsets, coefficients, step_count):
    identity = np.eye(len(state), dtype=int)
    matrix = sum(value * np.roll(identity, offset, axis=1) for value, offset in zip(coefficients, offsets, strict=True))
    for bit in reversed(f"{step_count:b}"):
        state = matrix @ state % modulus if bit == "1" else state
        matrix = matrix @ matrix % modulus
    return sum(number * int(value) for number, value in enumerate(state, 1))

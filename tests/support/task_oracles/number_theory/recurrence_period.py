from math import gcd, lcm

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(coefficients, initial_terms, modulus):
    primes = [prime for prime in (3, 5, 7, 11, 13, 17, 19, 23) if modulus % prime == 0]
    return lcm(*(simulate_period(coefficients, initial_terms, gcd(modulus, prime**2)) for prime in primes))


def simulate_period(coefficients, initial_terms, modulus):
    """Find when the initial state recurs, by baby steps and giant steps."""
    shift = np.eye(len(coefficients), k=-1, dtype=int)
    shift[:, -1] = coefficients
    states = np.array([initial_terms]) % modulus
    for _ in range(8):
        states, shift = np.vstack([states, states @ shift % modulus]), shift @ shift % modulus
    if len(matches := np.flatnonzero((states[1:] == states[0]).all(axis=1))):
        return 1 + int(matches[0])
    indices = {state.tobytes(): index for index, state in enumerate(states)}
    state, step_count = states[0] @ shift % modulus, len(states)
    while state.tobytes() not in indices:
        state, step_count = state @ shift % modulus, step_count + len(states)
    return step_count - indices[state.tobytes()]

"""Runs the machine from each initial state separately."""

from functools import reduce

MAX_COMPLEXITY = 20


def is_valid(values, transitions, max_length):
    if len(values) > max_length or not set(values) <= {1, 2, 3}:
        return False
    initial_states = range(1, len(transitions[0]) + 1)
    return (
        len({reduce(lambda state, button: transitions[button - 1][state - 1], values, s) for s in initial_states}) == 1
    )

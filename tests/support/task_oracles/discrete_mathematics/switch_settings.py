"""Simulates the presses one at a time."""

MAX_COMPLEXITY = 20


def is_valid(values, switches, targets, modulus, max_press_count=None):
    if max_press_count is not None and sum(values) > max_press_count:
        return False
    if len(values) != len(switches) or any(value < 0 for value in values):
        return False
    state = [0] * len(targets)
    for press_count, switch in zip(values, switches, strict=True):
        for number in switch * press_count:
            state[number - 1] = 0 if state[number - 1] == modulus - 1 else state[number - 1] + 1
    return state == targets

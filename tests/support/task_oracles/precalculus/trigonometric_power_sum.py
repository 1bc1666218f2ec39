"""Sum the terms numerically."""

from math import gcd, pi

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(function="tan", exponent=1, order=None, is_coprime=False, value=None, multipliers=None):
    if multipliers:
        return float(np.tan(np.outer(range(1, order), multipliers) * pi / order).prod(axis=1).sum())
    if order is None:
        angles = np.arctan([value if function == "sec" else 1 / value])
    else:
        angles = np.array([k * pi / order for k in range(1, order // 2 + 1) if not is_coprime or gcd(k, order) == 1])
    values = {"tan": np.tan(angles), "cot": 1 / np.tan(angles), "sec": 1 / np.cos(angles), "csc": 1 / np.sin(angles)}
    return float((values[function] ** exponent).sum())

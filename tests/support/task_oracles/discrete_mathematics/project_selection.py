"""Evaluates every subset of the projects."""

import numpy as np

MAX_COMPLEXITY = 12


def compute_answer(prices, requirements, revenues, min_profit):
    selections = np.arange(1 << len(revenues))[:, None] >> np.arange(len(revenues)) & 1
    incidence = np.array([[number in tools for number in range(1, len(prices) + 1)] for tools in requirements])
    profits = selections @ revenues - (selections @ incidence > 0) @ prices
    return int(profits.max() if min_profit is None else (profits >= min_profit).sum())

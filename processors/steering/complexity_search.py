"""Estimates the frontier of one procedural task: the complexity at which the student passes half of its attempts.

    log-odds of a pass = _SLOPE * (ln(frontier + _OFFSET) - ln(complexity + _OFFSET))

The estimate is a posterior on a grid, not a staircase, because hundreds of results can arrive late and in any order.
"""

import math
from functools import cache
from random import Random

import numpy as np
from numpy.typing import NDArray

LAPSE_RATE = 0.01  # the probability of a lucky pass or a careless failure, which bounds the effect of one result

_OFFSET = 1
_SLOPE = 2.5
_GRID = np.linspace(math.log(_OFFSET / 4), math.log(256), 192)  # ln(frontier + _OFFSET); a frontier can be below 0
_DECAY_PER_RESULT = 0.92  # the estimate follows a student that improves without a new checkpoint
_DECAY_PER_CHECKPOINT = 0.5
_TARGET_QUANTILES = (0.35, 0.65)  # concurrent requests are spread over these, so that they measure different values
_MIN_TARGET_PASS_RATE, _MAX_TARGET_PASS_RATE = 0.05, 0.95
_MAX_STEP_AREA = 64  # the maximum product of the highest passed complexity and the step above it


class ComplexitySearch:
    """Chooses the complexity of one task's next problem, from the student's results on that task."""

    def __init__(self, target_pass_rate: float = 0.5) -> None:
        rate = min(_MAX_TARGET_PASS_RATE, max(_MIN_TARGET_PASS_RATE, target_pass_rate))
        self._target_shift = math.log((1 - rate) / rate) / _SLOPE
        self._log_likelihood = np.zeros_like(_GRID)
        self.max_passed_complexity = 0

    def add_result(self, complexity: int, pass_rate: float, attempt_count: int) -> None:
        log_pass, log_failure = _compute_log_probabilities(complexity)
        self._log_likelihood *= _DECAY_PER_RESULT
        self._log_likelihood += max(1, attempt_count) * (pass_rate * log_pass + (1 - pass_rate) * log_failure)
        if pass_rate > 0:
            self.max_passed_complexity = max(self.max_passed_complexity, complexity)

    def discount_results(self) -> None:
        """Reduce the weight of all results so far. Call this when the student's checkpoint changes."""
        self._log_likelihood *= _DECAY_PER_CHECKPOINT

    def sample_complexity(self, rng: Random) -> int:
        """Return the complexity to request. While every result is a pass, it rises 0, 1, 3, 7, 15, 19 and so on."""
        target = math.exp(self._find_quantile(rng.uniform(*_TARGET_QUANTILES)) + self._target_shift) - _OFFSET
        return max(0, min(round(target), compute_complexity_limit(self.max_passed_complexity)))

    def compute_fit(self, max_complexity: int) -> float:
        """Return about 1 if the frontier is between 0 and `max_complexity`, and less the further it is outside."""
        complexity = min(max_complexity, max(0, round(math.exp(self._find_quantile(0.5)) - _OFFSET)))
        if 0 < self.max_passed_complexity < complexity:
            return 1.0  # the search is still rising
        log_pass, _ = _compute_log_probabilities(complexity)
        pass_rate = float(self._compute_posterior() @ np.exp(log_pass))
        return (4 * pass_rate * (1 - pass_rate)) ** 2

    def _find_quantile(self, quantile: float) -> float:
        return float(_GRID[self._compute_posterior().cumsum().searchsorted(quantile)])

    def _compute_posterior(self) -> NDArray[np.float64]:
        weights = np.exp(self._log_likelihood - self._log_likelihood.max())
        return weights / weights.sum()


def compute_complexity_limit(passed_complexity: int) -> int:
    """Return the highest complexity to request if `passed_complexity` is the highest that has had a pass.

    Above 8 the steps shrink again: there an overshoot costs the longest replies and the slowest generation.
    """
    max_step = min(passed_complexity + _OFFSET, _MAX_STEP_AREA // max(1, passed_complexity))
    return passed_complexity + max(1, max_step)


@cache
def _compute_log_probabilities(complexity: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the log-probabilities of a pass and of a failure at `complexity`, for each frontier in `_GRID`."""
    probabilities = 1 / (1 + np.exp(_SLOPE * (math.log(complexity + _OFFSET) - _GRID)))
    probabilities = LAPSE_RATE + (1 - 2 * LAPSE_RATE) * probabilities
    return np.log(probabilities), np.log1p(-probabilities)

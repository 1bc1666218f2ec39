"""Estimates the band of one procedural task: the complexities at which an RL trainer's groups have unequal rewards.

    log-odds of a pass = slope * (ln(frontier + 1) - ln(complexity + 1))

Unlike `ComplexitySearch`, it fits the slope too, because that sets the width of the band. The posterior is on a grid.
"""

import math
from random import Random

import numpy as np
from numpy.typing import NDArray

from ..exact.tasks.protocol import MAX_COMPLEXITY
from .complexity_search import LAPSE_RATE, compute_complexity_limit

_SLOPES = np.array([1.5, 2.5, 4, 7, 12])
_LOG_FRONTIERS = np.linspace(math.log(1 / 4), math.log(256), 128)  # ln(frontier + 1); a frontier can be below 0
_DECAY_PER_RESULT = 0.96
_MAX_RESULT_WEIGHT = 3  # in attempts; those at one problem are correlated
# A complexity with pass rate p has the weight p ** _PASS_EXPONENT * (1 - p) ** _FAILURE_EXPONENT. That peaks at
# p = 0.46, below 0.5, because the student improves between a request and the problem's last group.
_PASS_EXPONENT, _FAILURE_EXPONENT = 3, 3.5

# Each has a row per complexity, and a column per pair of a slope and a frontier.
_LOG_RATIOS = np.subtract.outer(np.log1p(np.arange(MAX_COMPLEXITY + 1)), _LOG_FRONTIERS)
_PASS_RATES = 1 / (1 + np.exp(np.kron(_SLOPES, _LOG_RATIOS)))
_LOG_PASS_RATES = np.log(LAPSE_RATE + (1 - 2 * LAPSE_RATE) * _PASS_RATES)
_LOG_FAILURE_RATES = np.log1p(-np.exp(_LOG_PASS_RATES))
_WEIGHTS = _PASS_RATES**_PASS_EXPONENT * (1 - _PASS_RATES) ** _FAILURE_EXPONENT


class ComplexityBand:
    """Chooses the complexity of one task's next problem, from the trainer's groups on that task."""

    def __init__(self) -> None:
        self._log_likelihood = np.zeros(_PASS_RATES.shape[1])
        self.max_passed_complexity = 0

    def add_result(self, complexity: int, pass_rate: float, attempt_count: int) -> None:
        complexity, weight = min(complexity, MAX_COMPLEXITY), min(_MAX_RESULT_WEIGHT, max(1, attempt_count))
        self._log_likelihood *= _DECAY_PER_RESULT
        self._log_likelihood += weight * pass_rate * _LOG_PASS_RATES[complexity]
        self._log_likelihood += weight * (1 - pass_rate) * _LOG_FAILURE_RATES[complexity]
        if pass_rate > 0:
            self.max_passed_complexity = max(self.max_passed_complexity, complexity)

    def discount_results(self) -> None:
        """Do nothing. Each of a trainer's steps is a checkpoint, and changes the student only slightly."""

    def sample_complexity(self, rng: Random) -> int:
        """Sample a complexity by its expected weight, up to a step above the highest pass."""
        weights = _WEIGHTS[: compute_complexity_limit(self.max_passed_complexity) + 1]
        cumulative_weights = (weights @ self._compute_posterior()).cumsum()
        return int(cumulative_weights.searchsorted(rng.random() * cumulative_weights[-1]))

    def compute_fit(self, max_complexity: int) -> float:
        """Return 1 if the frontier is between 0 and `max_complexity`, and less the further it is outside."""
        max_rate, min_rate = _PASS_RATES[[0, max(0, max_complexity)]] @ self._compute_posterior()
        pass_rate = min(max_rate, max(min_rate, 0.5))
        return float(4 * pass_rate * (1 - pass_rate)) ** 2

    def _compute_posterior(self) -> NDArray[np.float64]:
        weights = np.exp(self._log_likelihood - self._log_likelihood.max())
        return weights / weights.sum()

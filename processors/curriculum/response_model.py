"""The likelihood of a diagnosis as a function of z, the log-odds that the student passes the problem."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...schemas.outcomes import Diagnosis

_GRID = np.linspace(-14, 14, 57)
_MAX_ABSOLUTE_MEAN = 8.0  # keeps the prior's tails on the grid
_PASS_PROBABILITY = 1 / (1 + np.exp(-_GRID))
_LOG_PASS, _LOG_FAIL = np.log(_PASS_PROBABILITY), np.log1p(-_PASS_PROBABILITY)

_MIN_OBSERVATIONS = 30
_WINDOW_SIZE = 2000

LogLikelihood = NDArray[np.float64]  # one value for each z in _GRID


class Gaussian(NamedTuple):
    mean: float
    variance: float

    def compute_posterior(self, log_likelihood: LogLikelihood) -> Gaussian:
        """Return the Gaussian with the mean and variance of the posterior, using this one as the prior."""
        centre = min(_MAX_ABSOLUTE_MEAN, max(-_MAX_ABSOLUTE_MEAN, self.mean))
        offsets = _GRID - centre
        log_weights = log_likelihood - offsets**2 / (2 * self.variance)
        weights = np.exp(log_weights - log_weights.max())
        weights /= weights.sum()
        shift = float(weights @ offsets)
        variance = float(weights @ offsets**2) - shift**2
        return Gaussian(self.mean + shift, min(self.variance, max(variance, 0.05)))

    @property
    def pass_probability(self) -> float:
        """The expected pass probability, if this is a distribution of z."""
        return 0.5 + 0.5 * math.tanh(self.mean / math.sqrt(1 + math.pi * self.variance / 8) / 2)


class SignalRegression:
    """An online linear regression of a signal on the pass rate. An uncorrelated signal has a flat likelihood.

    The signal is the `agreement` or the `confidence` of a diagnosis.
    """

    def __init__(self) -> None:
        self._count = 0
        self._rate_mean = self._signal_mean = self._rate_variance = self._signal_variance = self._covariance = 0.0

    def add_observation(self, pass_rate: float, signal: float) -> None:
        self._count += 1
        weight = 1 / min(self._count, _WINDOW_SIZE)
        rate_deviation, signal_deviation = pass_rate - self._rate_mean, signal - self._signal_mean
        self._rate_mean += weight * rate_deviation
        self._signal_mean += weight * signal_deviation
        self._rate_variance = (1 - weight) * (self._rate_variance + weight * rate_deviation**2)
        self._signal_variance = (1 - weight) * (self._signal_variance + weight * signal_deviation**2)
        self._covariance = (1 - weight) * (self._covariance + weight * rate_deviation * signal_deviation)

    def compute_log_likelihood(self, signal: float) -> LogLikelihood | float:
        if self._count < _MIN_OBSERVATIONS or self._covariance <= 1e-9:
            return 0.0
        slope = self._covariance / self._rate_variance
        # The signal comes from the same attempts as the pass rate, so its noise has a lower bound.
        noise_variance = max(self._signal_variance - slope * self._covariance, self._signal_variance / 2)
        errors = signal - self._signal_mean - slope * (_PASS_PROBABILITY - self._rate_mean)
        return -(errors**2) / (2 * noise_variance)


class ResponseModel:
    """The likelihood of a diagnosis: binomial in the passes, normal in agreement and in confidence."""

    def __init__(self) -> None:
        self._agreement, self._confidence = SignalRegression(), SignalRegression()

    def add_observation(self, diagnosis: Diagnosis) -> None:
        if diagnosis.pass_rate is not None:
            for regression, signal in self._list_signals(diagnosis):
                regression.add_observation(diagnosis.pass_rate, signal)

    def compute_verdict_log_likelihood(self, diagnosis: Diagnosis) -> LogLikelihood:
        """Return the log-likelihood of the verdicts alone, which is flat if no attempt was graded."""
        if diagnosis.pass_rate is None:
            return np.zeros_like(_GRID)
        return max(diagnosis.attempts, 1) * (diagnosis.pass_rate * _LOG_PASS + (1 - diagnosis.pass_rate) * _LOG_FAIL)

    def compute_log_likelihood(self, diagnosis: Diagnosis) -> LogLikelihood:
        terms = (regression.compute_log_likelihood(signal) for regression, signal in self._list_signals(diagnosis))
        return self.compute_verdict_log_likelihood(diagnosis) + sum(terms)

    def _list_signals(self, diagnosis: Diagnosis) -> list[tuple[SignalRegression, float]]:
        pairs = ((self._agreement, diagnosis.agreement), (self._confidence, diagnosis.confidence))
        return [(regression, signal) for regression, signal in pairs if signal is not None]

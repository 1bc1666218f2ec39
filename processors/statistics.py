"""Confidence intervals for rates."""

import math

_Z_95 = 1.96  # the standard normal quantile for a two-sided 95% interval


def compute_wilson_interval(success_count: float, trial_count: int) -> tuple[float, float]:
    """Return the bounds of the 95% Wilson score interval. `trial_count` must be positive.

    `success_count` may be fractional, such as a sum of per-problem pass rates; the interval is then conservative.
    """
    failure_count = trial_count - success_count
    denominator = trial_count + _Z_95**2
    center = (success_count + _Z_95**2 / 2) / denominator
    margin = _Z_95 * math.sqrt(success_count * failure_count / trial_count + _Z_95**2 / 4) / denominator
    # The bounds are exactly 0 and 1 at the extremes, where the formula has floating-point error.
    return center - margin if success_count else 0.0, center + margin if failure_count else 1.0

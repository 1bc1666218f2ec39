"""Tracks which kinds of request still produce new problems, so that few requests end as duplicates."""

import math
from collections.abc import Hashable

from ...schemas.outcomes import RejectionReason
from ...schemas.problem import Engine, Problem

# Only these count as failures. A failed verification does not: hard problems fail it more often, and are valuable.
_EXHAUSTION_REASONS = {
    RejectionReason.DUPLICATE,
    RejectionReason.NEAR_DUPLICATE,
    RejectionReason.TEMPLATE_CAP,
    RejectionReason.NO_REWRITE,
}
_SMOOTHING_FACTOR = 0.1  # the weight of the newest outcome
_MIN_SUCCESS_RATE = 0.05  # so that every kind is still tried occasionally
_MAX_KIND_COUNT = 20_000  # a teacher can invent any number of skill names


def get_request_kind(parent: Problem, agent: str, engine: Engine) -> Hashable:
    """Return the key that groups similar requests."""
    difficulty_bin = parent.difficulty and math.floor(math.log2(parent.difficulty))
    parent_kind = parent.subject, parent.skills[:1], len(parent.skills) > 1, parent.depth > 0, difficulty_bin
    return engine, agent, *parent_kind, parent.hint_fraction is None


class SuccessRateTracker:
    """For each request kind, an exponential moving average of the fraction that produced a new problem."""

    def __init__(self) -> None:
        self._success_rates: dict[Hashable, float] = {}

    def get_success_rate(self, kind: Hashable) -> float:
        return self._success_rates.get(kind, 1.0)

    def record_outcome(self, kind: Hashable, failure_reason: RejectionReason | None) -> None:
        if len(self._success_rates) > _MAX_KIND_COUNT:
            self._success_rates.clear()
        rate, is_success = self.get_success_rate(kind), failure_reason not in _EXHAUSTION_REASONS
        self._success_rates[kind] = max(_MIN_SUCCESS_RATE, rate + _SMOOTHING_FACTOR * (is_success - rate))

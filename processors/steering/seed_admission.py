"""Decides how fast seeds enter the pipeline. Seeds do not count toward `rows`, so a short run should admit few."""

import math

from ...schemas.settings import Settings
from ...schemas.statistics import PipelineStatistics

_RAMP_ROW_COUNT = 1000
_MIN_INITIAL_SEED_COUNT = 16
_ROWS_PER_INITIAL_SEED = 8
_MAX_SEED_CREDIT = 64  # limits the credit that accumulates while there is no seed to send


class SeedCredit:
    """A token bucket that rewrite requests fill and seeds spend, so that seeds get a fixed share of the capacity."""

    def __init__(self) -> None:
        self._balance = 0.0

    @property
    def available_count(self) -> int:
        return math.ceil(self._balance)

    def add_credit(self, request_count: int, seed_share: float) -> None:
        """Add credit for `request_count` requests, so that seeds are the fraction `seed_share` of the total."""
        self._balance += request_count * seed_share / (1 - seed_share)

    def spend_credit(self, seed_count: int) -> None:
        self._balance = min(_MAX_SEED_CREDIT, self._balance - seed_count)


def get_seed_share(settings: Settings, statistics: PipelineStatistics) -> float:
    """Return `steer.seed_share`, scaled up from 0 over the first generated rows if the run has a `rows` limit.

    An order for particular subjects gets the full share at once, because it needs the seeds of those subjects.
    """
    is_ramped = settings.rows is not None and not settings.order.subjects
    ramp_factor = min(1, statistics.generated_count / _RAMP_ROW_COUNT) if is_ramped else 1
    return settings.steer.seed_share * ramp_factor


def get_seed_window(settings: Settings, statistics: PipelineStatistics) -> float:
    """Return the limit on problems in flight when seeds are sent to fill unused capacity.

    It grows with each diagnosed seed, so seeds that produce no children soon get all the capacity.
    """
    if settings.rows is None or settings.has_trainer:
        return math.inf
    return max(_MIN_INITIAL_SEED_COUNT, settings.rows // _ROWS_PER_INITIAL_SEED) + statistics.seed_count

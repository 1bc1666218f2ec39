"""Computes how many new requests the student and the teacher need to stay busy without being overloaded."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from ...schemas.problem import Engine
from ...schemas.settings import Settings
from ...schemas.statistics import PipelineStatistics
from .limits import get_request_limit

# Lag includes the events that finished behind a slow one, so it can be far above the number in flight.
_MAX_LAG_PER_SLOT = 16
_FAILING_TEACHER_REQUEST_LIMIT = 2  # enough to detect that the teacher has recovered


@dataclass(frozen=True, kw_only=True)
class PipelineLoad:
    """A snapshot of the pipeline's capacity and of the work in it."""

    statistics: PipelineStatistics
    student_slot_count: int  # each slot count is from `get_slot_count`
    teacher_slot_count: int
    ranker_slot_count: int
    exact_lag: int  # of the stages without the `TEACHER` trait
    teacher_lag: int
    exact_in_flight_count: int  # includes seeds and retests
    teacher_in_flight_count: int
    in_transit_count: float  # the estimated requests in topics or awaiting a commit, from `ThroughputEstimator`

    @property
    def teacher_queue_size(self) -> int:
        """The number of events that wait for the ranker or the judge without being teacher requests, such as seeds."""
        return max(0, self.teacher_lag - self.teacher_in_flight_count)


def get_slot_count(concurrency: int, worker_count: int) -> int:
    """Return the number of requests to keep in flight for a model with `concurrency` in each of its workers.

    The first worker gets 1.5 times `concurrency`, so that the model is never idle. Hash partitioning loads workers
    unevenly, so each additional worker adds 3 times `concurrency`.
    """
    return concurrency * (3 + 6 * (max(1, worker_count) - 1)) // 2


def get_student_capacity(settings: Settings, load: PipelineLoad) -> int:
    """Return how many more exact requests, seeds and retests can be sent."""
    return _get_available_capacity(
        slot_count=load.student_slot_count + load.in_transit_count,
        request_limit=get_request_limit(settings, load.statistics, Engine.EXACT),
        # Events that wait for the teacher use none of the student's capacity; `get_seed_capacity` bounds them.
        in_flight_count=max(0, load.exact_in_flight_count - load.teacher_queue_size),
        lag=load.exact_lag,
    )


def get_seed_capacity(settings: Settings, load: PipelineLoad, student_capacity: int) -> int:
    """Return how many more seeds can be sent. The result is negative if too many already wait for the teacher."""
    if not load.teacher_queue_size:
        return student_capacity
    request_limit = get_request_limit(settings, load.statistics, Engine.EXACT)
    return math.floor(min(load.ranker_slot_count, request_limit)) - load.teacher_queue_size


def get_teacher_capacity(settings: Settings, load: PipelineLoad, *, is_failing: bool) -> int:
    """Return how many more teacher requests can be sent. It is 0 while the student is overloaded."""
    if load.exact_lag > _MAX_LAG_PER_SLOT * load.student_slot_count:
        return 0
    request_limit = get_request_limit(settings, load.statistics, Engine.MODEL)
    return _get_available_capacity(
        slot_count=load.teacher_slot_count,
        request_limit=min(request_limit, _FAILING_TEACHER_REQUEST_LIMIT) if is_failing else request_limit,
        in_flight_count=load.teacher_in_flight_count,
        lag=load.teacher_lag,
    )


def limit_to_model_share(teacher_capacity: int, model_share: float, sent_counts: Mapping[Engine, int]) -> int:
    """Reduce `teacher_capacity` so that the teacher gets at most the fraction `model_share` of all requests."""
    if model_share >= 1:
        return teacher_capacity
    target_count = sent_counts[Engine.EXACT] * model_share / (1 - model_share)
    return max(0, min(teacher_capacity, math.ceil(target_count - sent_counts[Engine.MODEL])))


def _get_available_capacity(*, slot_count: float, request_limit: float, in_flight_count: int, lag: int) -> int:
    free_slot_count = min(slot_count, request_limit) - in_flight_count
    return max(0, math.floor(min(free_slot_count, slot_count * _MAX_LAG_PER_SLOT - lag)))

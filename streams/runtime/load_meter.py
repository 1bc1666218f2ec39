"""Collects the inputs of flow control from a worker's state."""

import time
from collections.abc import Collection, Mapping

from ...infra.models.remote.backend import DEFAULT_CONCURRENCY
from ...processors.steering import RequestPlanner
from ...processors.steering.flow_control import PipelineLoad, get_slot_count
from ...processors.steering.throughput import ThroughputEstimator
from ...schemas.problem import Engine
from ...schemas.settings import Settings
from ..stage_spec import Trait
from ..topology import SEED_READER, STAGES
from .metered_model import MeteredModel
from .worker_state import WorkerState


class LoadMeter:
    """Builds a `PipelineLoad` from the polled lag, the model concurrency and the requests in flight."""

    def __init__(
        self, settings: Settings, models: Mapping[str, MeteredModel], state: WorkerState, planner: RequestPlanner
    ) -> None:
        self.throughput = ThroughputEstimator(settings.has_trainer)
        self._settings = settings
        self._models = models
        self._state = state
        self._planner = planner
        # A stage without a model, such as after the teacher is removed, never drains its topic, so its lag is ignored.
        enabled_stages = [stage for stage in STAGES if stage.is_enabled(settings)]
        self._teacher_stages = {stage.name for stage in enabled_stages if Trait.TEACHER in stage.traits}
        self._enabled_stages = {stage.name for stage in enabled_stages}
        self._exact_stages = {stage.name for stage in enabled_stages if not stage.held_topics} - self._teacher_stages
        self._transit_stages = {stage.name for stage in enabled_stages if not stage.roles} & self._exact_stages

    @property
    def total_lag(self) -> int:
        """The lag of all enabled stages, without the queued seeds."""
        return self._sum_lag(self._enabled_stages)

    @property
    def seed_lag(self) -> int:
        return self._sum_lag({SEED_READER})

    def record_lag(self) -> None:
        """Pass the polled lag to `throughput`. Call this once for each poll."""
        self.throughput.record_lag(self._sum_lag(self._transit_stages))

    def measure_load(self) -> PipelineLoad:
        student_slot_count = self._count_slots("student")
        return PipelineLoad(
            statistics=self._state.statistics,
            student_slot_count=student_slot_count,
            teacher_slot_count=self._count_slots("teacher"),
            ranker_slot_count=self._count_slots("ranker"),
            exact_lag=self._sum_lag(self._exact_stages),
            teacher_lag=self._sum_lag(self._teacher_stages),
            exact_in_flight_count=self._planner.count_in_flight(Engine.EXACT),
            teacher_in_flight_count=self._planner.count_in_flight(Engine.MODEL),
            in_transit_count=self.throughput.estimate_in_transit_count(time.monotonic(), student_slot_count),
        )

    def _sum_lag(self, stage_names: Collection[str]) -> int:
        return sum(backlog.lag for backlog in self._state.backlog if backlog.stage in stage_names)

    def _count_slots(self, role: str) -> int:
        if role == "student" and self._settings.has_trainer:
            load = self._state.feed_load
            return load.target_count + load.leased_count
        return get_slot_count(self._get_concurrency(role), self._state.worker_counts.get(role, 1))

    def _get_concurrency(self, role: str) -> int:
        if role in self._models:
            return self._models[role].model.concurrency
        settings = self._settings.resolve_role(role)
        server_count = settings.spec.server_count if settings.spec else 1
        return server_count * (settings.concurrency or DEFAULT_CONCURRENCY)  # only other workers call it

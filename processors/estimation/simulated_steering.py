"""Applies STEER's flow control and seed admission to the totals of a simulated run."""

import math

from ...schemas.estimation import RunPlan
from ...schemas.outcomes import Usage
from ...schemas.problem import Agent, Engine
from ...schemas.statistics import PipelineStatistics
from ..steering import flow_control
from ..steering.seed_admission import SeedCredit, get_seed_share, get_seed_window
from ..steering.throughput import ThroughputEstimator
from .request_profiles import Metric, Totals


class SimulatedSteering:
    """Mirrors `SteerStage._send_work`, without retests. `Metric.SUPPLY` replaces the frontier and the seed queue."""

    def __init__(self, plan: RunPlan, role_concurrency: dict[str, int], totals: Totals) -> None:
        self.throughput = ThroughputEstimator()
        self.in_flight_counts = dict.fromkeys(Engine, 0)  # seeds count as `EXACT`
        self._plan = plan
        self._totals = totals
        self._slot_counts = {role: flow_control.get_slot_count(value, 1) for role, value in role_concurrency.items()}
        self._seed_credit = SeedCredit()

    def build_statistics(self) -> PipelineStatistics:
        """Return the lake's statistics, with the fields that limits and flow control read."""
        initial, totals = self._plan.statistics, self._totals
        row_counts = {engine: round(totals[Metric.STORED, engine]) for engine in Engine}
        usage = (
            Usage(
                stage="all",
                role=role,
                calls=round(totals[Metric.CALLS, role]),
                completion_tokens=round(totals[Metric.TOKENS, role]),
                cost=totals[Metric.COST, role],
            )
            for role in self._slot_counts
        )
        return PipelineStatistics(
            agents={
                Agent.SEED: initial.seed_count + round(totals[Metric.STORED, None]),
                "generated": initial.generated_count + sum(row_counts.values()),
            },
            engines={engine: initial.engines.get(engine, 0) + count for engine, count in row_counts.items()},
            matching=initial.matching + round(totals[Metric.MATCHING, None]),
            usage=(*initial.usage, *usage),
        )

    def plan_requests(self, statistics: PipelineStatistics, now: float, teacher_lag: int) -> dict[Engine | None, int]:
        """Return the numbers of requests to send by engine, and of seeds under None, and count them as in flight."""
        settings, in_flight_counts = self._plan.settings, self.in_flight_counts
        load = flow_control.PipelineLoad(
            statistics=statistics,
            student_slot_count=self._slot_counts["student"],
            teacher_slot_count=self._slot_counts.get("teacher", 0),
            ranker_slot_count=self._slot_counts.get("ranker", self._slot_counts["student"]),
            exact_lag=max(0, sum(in_flight_counts.values()) - teacher_lag),
            teacher_lag=teacher_lag,
            exact_in_flight_count=in_flight_counts[Engine.EXACT],
            teacher_in_flight_count=in_flight_counts[Engine.MODEL],
            in_transit_count=self.throughput.estimate_in_transit_count(now, self._slot_counts["student"]),
        )
        capacity = flow_control.get_student_capacity(settings, load)
        seed_capacity = flow_control.get_seed_capacity(settings, load, capacity)
        seed_count = self._take_supply(None, min(capacity, seed_capacity, self._seed_credit.available_count))
        self._seed_credit.spend_credit(seed_count)
        exact_count = self._take_supply(Engine.EXACT, capacity - seed_count)

        teacher_capacity = flow_control.get_teacher_capacity(settings, load, is_failing=False)
        if self._has_supply(Engine.EXACT):
            sent_counts = {engine: round(self._totals[Metric.SENT, engine]) for engine in Engine}
            share = settings.steer.model_share
            teacher_capacity = flow_control.limit_to_model_share(teacher_capacity, share, sent_counts)
        teacher_count = self._take_supply(Engine.MODEL, teacher_capacity)
        self._seed_credit.add_credit(exact_count + teacher_count, get_seed_share(settings, statistics))

        if not self._has_supply(Engine.MODEL):
            window = get_seed_window(settings, statistics) - in_flight_counts[Engine.EXACT] - exact_count
            seed_count += self._take_supply(None, min(seed_capacity, capacity - exact_count, window) - seed_count)
        in_flight_counts[Engine.EXACT] += seed_count + exact_count
        in_flight_counts[Engine.MODEL] += teacher_count
        return {None: seed_count, Engine.EXACT: exact_count, Engine.MODEL: teacher_count}

    def _has_supply(self, engine: Engine) -> bool:
        return self._totals[Metric.SUPPLY, engine] >= 1

    def _take_supply(self, engine: Engine | None, max_count: float) -> int:
        count = math.floor(max(0, min(max_count, self._totals[Metric.SUPPLY, engine])))
        self._totals[Metric.SUPPLY, engine] -= count
        self._totals[Metric.SENT, engine] += count
        return count

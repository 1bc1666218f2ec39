"""A discrete-event simulation of a run, which replays the requests of a sample under the real flow control.

A sample cannot simply be multiplied. The shares of the seeds and of the teacher depend on the size of the run, and a
run stops with requests in flight, whose finished model calls are billed although they add no row.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from random import Random

from ...schemas.estimation import Projection, RunPlan, SampleRun
from ...schemas.problem import Engine
from ...schemas.timing import COMMIT_INTERVAL_S, DRAIN_TIMEOUT_S
from ..steering.limits import describe_reached_limit
from .consumer_lag import ConsumerLag, Position
from .request_profiles import Metric, RequestProfile, Totals
from .servers import QueueingServer
from .simulated_steering import SimulatedSteering

_MIN_REMAINING_S = 0.01  # above the rounding error of the clock
# A long run is extrapolated from a segment of this many requests. The first segment is the warm-up.
_MIN_SEGMENT_SIZE = 1500
_SEGMENT_SIZE_PER_CONCURRENT_REQUEST = 4
_RESERVED_SEGMENT_COUNT = 0.5  # simulated before a limit, because flow control narrows there
_get_finish_time = attrgetter("next_finish_time")

type _Request = tuple[RequestProfile, int, Position | None]  # with its step's index, and its event in a teacher stage


class RunSimulation:
    """One run of `plan`, whose requests are drawn from `profiles`."""

    def __init__(
        self,
        plan: RunPlan,
        sample: SampleRun,
        profiles: Sequence[RequestProfile],
        exponents: Sequence[float],
        rng: Random,
    ) -> None:
        """`exponents` has the `slowdown_exponent` of each of `sample.servers`."""
        self._plan, self._sample, self._rng = plan, sample, rng
        self._servers = [
            QueueingServer[_Request](load, exponent) for load, exponent in zip(sample.servers, exponents, strict=True)
        ]
        self._teacher_lag = ConsumerLag(plan.settings.kafka.partitions, rng)
        self._now = 0.0
        self._uncommitted: list[RequestProfile] = []
        self._totals: Totals = defaultdict(float)
        self._totals[Metric.SECONDS, None] = sample.overhead_s
        self._totals[Metric.SUPPLY, None] = plan.seed_count
        self._profiles: dict[Engine | None, Iterator[RequestProfile]] = {}
        for engine in (None, *Engine):
            if engine_profiles := [profile for profile in profiles if profile.engine == engine]:
                self._profiles[engine] = _cycle_shuffled(engine_profiles, rng)
                self._add_existing_parents(engine, engine_profiles)
            else:
                self._totals[Metric.SUPPLY, engine] = -math.inf  # the sample has no such request to replay
        self._steering = SimulatedSteering(plan, sample.role_concurrency, self._totals)
        self._segment_start: Totals | None = None
        self._segment_size = 0

    def project_run(self) -> Projection:
        """Return what the run adds until it reaches a limit or has no work left."""
        settings, totals, steering = self._plan.settings, self._totals, self._steering
        while (remaining_s := 60 * (settings.minutes or math.inf) - totals[Metric.SECONDS, None]) > _MIN_REMAINING_S:
            if describe_reached_limit(settings, statistics := steering.build_statistics()):
                break
            request_counts = steering.plan_requests(statistics, self._now, self._teacher_lag.compute_lag())
            for engine, count in request_counts.items():
                for _ in range(count):
                    self._start_step(next(self._profiles[engine]), 0, self._now)
            if not any(steering.in_flight_counts.values()):
                break
            commit_time = self._advance_to_next_commit(deadline=self._now + remaining_s)
            steering.throughput.record_commit(commit_time, len(self._uncommitted))
            steering.throughput.record_lag(self._draw_transit_lag(sum(request_counts.values())))
            self._commit_requests(commit_time)
            if not self._extrapolate_segment():
                break
        unfinished = self._drain_requests()
        billed_steps = [step for profile, index, _ in unfinished for step in profile.steps[:index]]
        return Projection(
            rows=totals[Metric.MATCHING, None],
            teacher_rows=totals[Metric.STORED, Engine.MODEL],
            seeds=totals[Metric.SENT, None] - sum(profile.engine is None for profile, *_ in unfinished),
            tokens=self._sum_metric(Metric.TOKENS) + sum(step.tokens for step in billed_steps),
            cost=self._sum_metric(Metric.COST) + sum(step.cost for step in billed_steps),
            duration_s=totals[Metric.SECONDS, None],
        )

    def _sum_metric(self, metric: Metric, totals: Totals | None = None) -> float:
        return sum(value for (key, _), value in (totals or self._totals).items() if key == metric)

    def _add_existing_parents(self, engine: Engine | None, profiles: Sequence[RequestProfile]) -> None:
        """Add the supply of the rows that the factory already has from `engine`, or of its seeds."""
        statistics = self._plan.statistics
        row_count = statistics.seed_count if engine is None else statistics.engines.get(engine, 0)
        stored_count = sum(profile.increments.get((Metric.STORED, engine), 0) for profile in profiles)
        for child_engine in Engine:
            added_count = sum(profile.increments.get((Metric.SUPPLY, child_engine), 0) for profile in profiles)
            net_count = added_count - len(profiles) * (child_engine == engine)
            self._totals[Metric.SUPPLY, child_engine] += max(0, net_count) * row_count / (stored_count or math.inf)

    def _start_step(self, profile: RequestProfile, index: int, now: float, position: Position | None = None) -> None:
        if index == len(profile.steps):
            self._uncommitted.append(profile)
            return
        step = profile.steps[index]
        if step.teacher_stage is not None:
            position = position or self._teacher_lag.add_event(step.teacher_stage)
        elif position is not None:  # a transit step follows each stage
            self._teacher_lag.finish_event(position)
            position = None
        self._servers[step.server_index].add_request((profile, index, position), step.service_s, now)

    def _get_next_server(self) -> QueueingServer[_Request]:
        return min(self._servers, key=_get_finish_time)

    def _advance_to_next_commit(self, deadline: float) -> float:
        """Serve requests until the first commit that has one, or until `deadline`, and return that time."""
        commit_time = deadline
        while (finish_time := (server := self._get_next_server()).next_finish_time) < commit_time:
            profile, index, position = server.pop_request()
            self._start_step(profile, index + 1, finish_time, position)
            if self._uncommitted:
                commit_time = min(commit_time, (finish_time // COMMIT_INTERVAL_S + 1) * COMMIT_INTERVAL_S)
        return commit_time

    def _draw_transit_lag(self, sent_count: int) -> int:
        """Return one poll's lag of the stages that call no model. Its mean per request is the sample's.

        Half comes from finished requests. The other half comes from the `sent_count` new ones, which a poll finds in
        none or in several stages' lag, depending on its phase. Flow control uses the peak, so that variation matters.
        """
        request_count = len(self._uncommitted) / 2 + sent_count * self._rng.random()
        return round(request_count / COMMIT_INTERVAL_S * self._sample.transit_lag_s)

    def _commit_requests(self, now: float) -> None:
        self._totals[Metric.SECONDS, None] += now - self._now
        self._now = now
        self._segment_size += len(self._uncommitted)
        for profile in self._uncommitted:
            self._steering.in_flight_counts[profile.engine or Engine.EXACT] -= 1
            for key, increment in profile.increments.items():
                self._totals[key] += increment
        self._uncommitted.clear()

    def _drain_requests(self) -> list[_Request]:
        """Stop as a worker does: finish the current model calls, and commit the requests that need no further call.

        Return all other requests, each with the index of its first unfinished step.
        """
        deadline, now = self._now + DRAIN_TIMEOUT_S, self._now
        unfinished = [request for server in self._servers for request in server.pop_queued_requests()]
        while (finish_time := (server := self._get_next_server()).next_finish_time) < math.inf:
            profile, index, _ = server.pop_request()
            now = min(finish_time, deadline)
            finished_count = index + (finish_time <= deadline)
            if len(profile.steps) > 1 and finished_count >= len(profile.steps) - 1:
                self._uncommitted.append(profile)
            else:
                unfinished.append((profile, finished_count, None))
        self._commit_requests(now)
        return unfinished

    def _extrapolate_segment(self) -> bool:
        """At the end of a segment, repeat its totals until shortly before a limit or the end of a supply.

        Return False if the segment made no progress toward any limit.
        """
        totals, in_flight_count = self._totals, sum(self._steering.in_flight_counts.values())
        if self._segment_size < max(_MIN_SEGMENT_SIZE, _SEGMENT_SIZE_PER_CONCURRENT_REQUEST * in_flight_count):
            return True
        if (start := self._segment_start) is not None:
            change: Totals = defaultdict(
                float, {key: value - start[key] for key, value in totals.items() if value > -math.inf}
            )
            if (remaining_count := self._count_remaining_segments(change)) == math.inf:
                return False
            repeat_count = max(0, math.floor(remaining_count - _RESERVED_SEGMENT_COUNT))
            for key, increment in change.items():
                totals[key] = max(0, totals[key] + increment * repeat_count)
        self._segment_start, self._segment_size = totals.copy(), 0
        return True

    def _count_remaining_segments(self, change: Totals) -> float:
        settings, statistics, totals = self._plan.settings, self._plan.statistics, self._totals
        limits = {
            Metric.MATCHING: (settings.rows or math.inf) - statistics.matching,
            Metric.TOKENS: (settings.max_tokens or math.inf) - statistics.tokens,
            Metric.COST: (settings.max_cost or math.inf) - statistics.cost,
            Metric.SECONDS: 60 * (settings.minutes or math.inf),
        }
        counts = [
            (limit - self._sum_metric(metric)) / increment
            for metric, limit in limits.items()
            if (increment := self._sum_metric(metric, change)) > 0
        ]
        for engine in (None, *Engine):
            supply, decrease = totals[Metric.SUPPLY, engine], -change[Metric.SUPPLY, engine]
            # An engine's supply can fluctuate around 0 throughout a run, whereas the seeds run out only once.
            if decrease > 0 and (engine is None or supply > decrease):
                counts.append(supply / decrease)
        return min(counts, default=math.inf)


def _cycle_shuffled(profiles: Sequence[RequestProfile], rng: Random) -> Iterator[RequestProfile]:
    """Yield `profiles` endlessly. Without replacement, a segment has almost exactly their mean cost."""
    while True:
        yield from rng.sample(profiles, len(profiles))

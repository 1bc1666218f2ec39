"""STEER: adds committed problems to the frontier, and sends new work while the pipeline has capacity."""

import asyncio
import logging
import secrets
import time
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...processors.screening.exclusion import ExclusionPolicy
from ...processors.steering import RequestPlanner, flow_control
from ...processors.steering.exhaustion import MAX_CONSECUTIVE_MISMATCHES, MismatchCounter, describe_exhaustion
from ...processors.steering.seed_admission import SeedCredit, get_seed_share, get_seed_window
from ...schemas.agents import AgentSpec
from ...schemas.events import CommitEvent, ProgressEvent
from ...schemas.problem import Engine, Route
from ...schemas.settings import Settings
from ...schemas.topics import Topic
from ...training.splits import FamilySplit
from ..caches.exclusion_cache import ExclusionCache
from ..caches.task_store import TaskStore
from ..monitoring.model_checks import ModelChecks
from ..operations.holdouts import requeue_rejected_problems
from ..operations.ingestion import requeue_lost_seeds
from ..runtime.load_meter import LoadMeter
from ..runtime.metered_model import MeteredModel
from ..runtime.producer import BatchingProducer, Outputs, RecordBatch, build_records
from ..runtime.task_supervisor import TaskSupervisor
from ..runtime.time_slice import TimeSlice
from ..runtime.worker_state import WorkerState
from ..sources.parent_loader import load_parents
from ..sources.retest_queue import RetestQueue
from ..sources.seed_reader import SeedReader
from ..sources.seed_report import report_unrewritable_seeds
from .base import Stage

_MAX_SEND_INTERVAL_S = 0.2
_IDLE_CHECKS_UNTIL_EXHAUSTED = 3  # the checks are a second apart
_REQUEST_TOPICS = {
    (Route.DOWN, Engine.EXACT): Topic.DOWN,
    (Route.UP, Engine.EXACT): Topic.UP,
    (Route.DOWN, Engine.MODEL): Topic.DOWN_TEACHER,
    (Route.UP, Engine.MODEL): Topic.UP_TEACHER,
}

log = logging.getLogger(__name__)


class SteerStage(Stage[CommitEvent]):
    def __init__(
        self,
        settings: Settings,
        lake: Lake,
        cluster: Cluster,
        producer: BatchingProducer,
        exclusions: ExclusionCache,
        agents: Mapping[str, AgentSpec],
        models: Mapping[str, MeteredModel],
        state: WorkerState,
        tasks: TaskSupervisor,
        task_store: TaskStore,
    ) -> None:
        self._settings = settings
        self._lake = lake
        self._cluster = cluster
        self._producer = producer
        self._exclusions = exclusions
        self._state = state
        self._tasks = tasks
        self._task_store = task_store

        has_teacher = settings.resolve_role("teacher").model is not None
        self._planner = RequestPlanner(settings, agents, has_teacher, epoch=secrets.token_hex(8))
        # A seed is not one of the `rows`, but a trainer can learn from it.
        self._skips_seeds = settings.rows is not None and not (settings.measure or settings.has_trainer)
        self._seeds = SeedReader(cluster, producer, self._planner.rules.can_rewrite_seed if self._skips_seeds else None)
        self._retests = RetestQueue(settings, lake, state, self._planner.is_in_flight)
        self._load_meter = LoadMeter(settings, models, state, self._planner)
        self._seed_credit = SeedCredit()
        self._mismatches = MismatchCounter(state.statistics)
        self._model_checks = ModelChecks(settings, models, self._planner)
        self._pending_commits: deque[CommitEvent] = deque()
        self._commit_received = asyncio.Event()
        self._time_slice = TimeSlice()

        self._policy = ExclusionPolicy()
        self._policy_generation: int | None = None  # `ExclusionCache.generation` when the parents were last loaded
        self._holdouts_version = 0  # the version of `holdouts` that the rejects were last checked against
        self._sent_count_at_resample = -1
        self._idle_check_count = 0
        self._has_requeued_lost_seeds = False

    @asynccontextmanager
    async def activate_stage(self) -> AsyncIterator[None]:
        async with self._seeds:
            await self._update_policy()
            async with self._tasks.run_in_background(self._run_loop(), self._report_seeds()):
                yield

    async def handle_event(self, event: CommitEvent) -> Outputs:
        self._pending_commits.append(event)
        self._commit_received.set()
        return []

    async def _report_seeds(self) -> None:
        if self._load_meter.seed_lag and not self._planner.rules.can_rewrite_any_seed:
            await asyncio.to_thread(report_unrewritable_seeds, self._lake, self._planner.rules, self._skips_seeds)

    async def _run_loop(self) -> None:
        checked_backlog = self._state.backlog
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_MAX_SEND_INTERVAL_S):  # `wait_for` can swallow a cancellation
                    await self._commit_received.wait()
            self._commit_received.clear()
            await self._update_policy()
            while self._pending_commits:
                event = self._pending_commits.popleft()
                await self._task_store.load_missing_tasks(stored.problem.task for stored in event.stored)
                self._model_checks.record_commit(event)
                self._planner.record_commit(event, self._policy)
                finished_count = len(event.stored) + len(event.failed_requests)
                self._load_meter.throughput.record_commit(time.monotonic(), finished_count)
                await self._time_slice.yield_if_expired()
            if not self._state.is_stopping:
                if not (self._settings.has_trainer and self._state.feed_load.is_full):
                    await self._send_work()
                if checked_backlog is not self._state.backlog:  # it is replaced once a second
                    checked_backlog = self._state.backlog
                    self._load_meter.record_lag()
                    await self._check_progress()
            self._state.in_flight_counts = {engine: self._planner.count_in_flight(engine) for engine in Engine}

    async def _update_policy(self) -> None:
        """Reload the parents and examples from the lake if rows have been excluded or restored."""
        self._policy = await self._exclusions.get_policy()
        if (generation := self._exclusions.generation) != self._policy_generation:
            split = await asyncio.to_thread(FamilySplit, self._lake, self._settings.training.held_out_share)
            self._planner.clear_parents(split.is_test)
            await self._load_parents(salt=None)
            self._policy_generation, self._idle_check_count = generation, 0

    async def _load_parents(self, salt: str | None) -> None:
        await self._task_store.load_tasks()
        await asyncio.to_thread(load_parents, self._lake, self._planner, self._policy, salt)

    async def _send_work(self) -> None:
        """Give the student's capacity to seeds and retests up to the seed credit, and then to rewrite requests."""
        settings, statistics, planner = self._settings, self._state.statistics, self._planner
        seed_share = settings.steer.seed_share if self._retests.has_work else get_seed_share(settings, statistics)
        load = self._load_meter.measure_load()
        capacity = flow_control.get_student_capacity(settings, load)
        seed_capacity = flow_control.get_seed_capacity(settings, load, capacity)

        credited_count = min(capacity, self._seed_credit.available_count)
        seeds = await self._seeds.read_seeds(min(credited_count, seed_capacity))
        retests = await self._retests.take_retests(min(credited_count, capacity - len(seeds)))
        self._seed_credit.spend_credit(max(len(seeds), len(retests)))
        # A stored row may match a pass-rate order at no teacher cost, so unmeasured rows get half of the remainder.
        retests += await self._retests.take_unmeasured((capacity - len(seeds) - len(retests) + 1) // 2)

        batches: list[RecordBatch] = []
        exact_count = await self._enqueue_requests(Engine.EXACT, capacity - len(seeds) - len(retests), batches)
        teacher_count = await self._enqueue_requests(Engine.MODEL, self._get_teacher_capacity(), batches)
        self._seed_credit.add_credit(exact_count + teacher_count, seed_share)

        # Unused capacity goes to retests, then to seeds. While parents wait for the teacher, seeds only add cost.
        retests += await self._retests.take_retests(capacity - len(seeds) - len(retests) - exact_count)
        if not planner.has_work(Engine.MODEL):
            window = get_seed_window(settings, statistics) - planner.count_in_flight(Engine.EXACT)
            max_seed_count = int(min(seed_capacity, capacity - len(retests) - exact_count, window))
            seeds += await self._seeds.read_seeds(max_seed_count - len(seeds))

        for candidate in (*seeds, *retests):
            planner.mark_in_flight(candidate.problem.origin)
        candidates = [(Topic.PROPOSED, seed) for seed in seeds] + [(Topic.RANKED, retest) for retest in retests]
        await self._producer.send_events(candidates)
        for batch in batches:
            await batch.wait_for_delivery()
        await self._seeds.commit_offset()

    def _get_teacher_capacity(self) -> int:
        planner = self._planner
        if Engine.MODEL not in planner.engines:
            return 0
        load = self._load_meter.measure_load()
        capacity = flow_control.get_teacher_capacity(self._settings, load, is_failing=planner.is_teacher_failing)
        if planner.has_work(Engine.EXACT):
            return flow_control.limit_to_model_share(capacity, self._settings.steer.model_share, planner.sent_counts)
        return capacity

    async def _enqueue_requests(self, engine: Engine, max_count: int, batches: list[RecordBatch]) -> int:
        """Create up to `max_count` requests, append each one's batch to `batches`, and return their number.

        Each is enqueued at once, so that the pipeline does not wait for the last of a large number.
        """
        count = 0
        while count < max_count and not self._settings.measure and (routed := self._planner.create_request(engine)):
            route, request = routed
            batches.append(
                await self._producer.enqueue_records(build_records([(_REQUEST_TOPICS[route, engine], request)]))
            )
            count += 1
            await self._time_slice.yield_if_expired()
        return count

    async def _check_progress(self) -> None:
        """Recover lost work, and stop the run if it cannot reach its goal."""
        total_lag, seed_lag = self._load_meter.total_lag, self._load_meter.seed_lag
        has_queued_seeds = self._seeds.check_for_new_seeds(seed_lag)
        self._planner.expire_lost_requests(total_lag)
        self._model_checks.warn_if_teacher_failing()
        await self._requeue_problems(has_queued_seeds=seed_lag > 0)
        has_requests_in_flight = any(map(self._planner.count_in_flight, Engine))
        has_work = total_lag or has_queued_seeds or self._retests.has_work or has_requests_in_flight
        self._idle_check_count = 0 if has_work else self._idle_check_count + 1
        if reason := self._model_checks.check_truncation():
            await self._stop_run(reason)
        elif self._mismatches.update_count(self._state.statistics) >= MAX_CONSECUTIVE_MISMATCHES:
            await self._stop_run(
                f"none of the last {MAX_CONSECUTIVE_MISMATCHES:,} rows matched the order; widen it, or add a teacher"
            )
        elif self._idle_check_count == _IDLE_CHECKS_UNTIL_EXHAUSTED:
            await self._handle_empty_frontier()

    async def _requeue_problems(self, has_queued_seeds: bool) -> None:
        if not has_queued_seeds and not self._has_requeued_lost_seeds:
            self._has_requeued_lost_seeds = True
            if seed_count := await asyncio.to_thread(requeue_lost_seeds, self._lake, self._cluster):
                log.warning("Queued %d accepted seeds that were missing from Kafka", seed_count)
        if (holdouts_version := self._exclusions.table_versions["holdouts"]) != self._holdouts_version:
            self._holdouts_version = holdouts_version
            if problem_count := await asyncio.to_thread(requeue_rejected_problems, self._lake, self._cluster):
                log.info("Queued %d problems that were rejected for a removed holdout", problem_count)
                self._idle_check_count = 0

    async def _handle_empty_frontier(self) -> None:
        statistics, sent_count = self._state.statistics, self._planner.sent_counts.total()
        reason = describe_exhaustion(statistics, self._planner.engines, self._seeds.skipped_count)
        if self._settings.measure:
            await self._stop_run(f"{statistics.unmeasured:,} problems could not be measured; see `funicular status`")
        elif self._planner.retry_waiting_tasks():
            self._idle_check_count = 0
        elif self._planner.frontier.has_overflowed and sent_count != self._sent_count_at_resample:
            self._sent_count_at_resample, self._idle_check_count = sent_count, 0
            await self._load_parents(salt=secrets.token_hex(8))
        elif self._settings.has_trainer:
            pass  # the feed serves the stored problems again, and their routes can change
        elif self._settings.rows is None:
            log.warning("Waiting for `funicular ingest`: %s", reason)
        else:
            await self._stop_run(reason)

    async def _stop_run(self, reason: str) -> None:
        """Tell every worker that the goal is unreachable."""
        event = ProgressEvent(statistics=self._state.statistics, exhaustion_reason=reason)
        await self._producer.send_events([(Topic.PROGRESS, event)])

"""SINK: commits finished events to the lake in batches. An event is acknowledged only after its commit."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from itertools import islice

from msgspec.structs import replace

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...infra.lake.conflicts import retry_on_conflict
from ...infra.lake.corrections import delete_superseded_rows
from ...infra.lake.writer import CommitResult, LakeWriter
from ...processors.screening.exclusion import ExclusionPolicy
from ...processors.teacher import get_chain_end
from ...schemas.agents import AgentSpec
from ...schemas.errors import DiskFullError, ServiceUnavailableError, UserError
from ...schemas.events import CuratedEvent, ProgressEvent, RejectedEvent
from ...schemas.problem import Engine
from ...schemas.settings import Settings
from ...schemas.timing import COMMIT_INTERVAL_S
from ...schemas.topics import Topic
from ..caches.exclusion_cache import ExclusionCache
from ..caches.long_responses import EventWithAttempts
from ..commit_events import build_commit_events
from ..feed.deduplication import FinishedEvent, RolloutDeduplicator
from ..operations.holdouts import get_applied_version, move_held_out_rows, set_applied_version
from ..operations.partial_commits import reject_lost_problems
from ..runtime.producer import BatchingProducer, Outputs
from ..runtime.task_supervisor import TaskSupervisor
from ..runtime.worker_state import WorkerState
from .base import Stage

_DRAIN_COMMIT_INTERVAL_S = 0.2
_COMPACTION_INTERVAL_S = 10
_RETRY_INTERVAL_S = 3
_RETRY_TIMEOUT_S = 60
_SCAN_BATCH_ROW_COUNT = 2000  # bounds the work of one thread, which cannot be cancelled

log = logging.getLogger(__name__)


class SinkStage(Stage[FinishedEvent]):
    def __init__(
        self,
        settings: Settings,
        lake: Lake,
        cluster: Cluster,
        producer: BatchingProducer,
        exclusions: ExclusionCache,
        agents: Mapping[str, AgentSpec],
        state: WorkerState,
        tasks: TaskSupervisor,
    ) -> None:
        self._settings = settings
        self._lake = lake
        self._cluster = cluster
        self._producer = producer
        self._exclusions = exclusions
        self._state = state
        self._tasks = tasks
        self._chain_agents = {name for name, agent in agents.items() if agent.extends_chain}
        # Only a teacher reads them, and a trainer sends too many for STEER to hold without need.
        self._reports_failed_attempts = not settings.has_trainer or settings.resolve_role("teacher").model is not None
        self._writer: LakeWriter | None = None
        self._rollouts = RolloutDeduplicator(lake)  # replaced together with `_writer`
        self._policy_generation = 0  # `ExclusionCache.generation` when `_writer` was created
        self._write_lock = asyncio.Lock()
        self._first_write_finished = asyncio.Event()
        self._batch: list[tuple[FinishedEvent, asyncio.Event]] = []

    @asynccontextmanager
    async def activate_stage(self) -> AsyncIterator[None]:
        async with self._tasks.run_in_background(
            self._commit_periodically(), self._compact_periodically(), self._apply_holdouts_periodically()
        ):
            yield

    async def handle_event(self, event: FinishedEvent) -> Outputs:
        if isinstance(event, RejectedEvent) and event.engine == Engine.MODEL and event.agent in self._chain_agents:
            event = replace(event, chain_end=get_chain_end(event.rejection))
        self._batch.append((event, commit_signal := asyncio.Event()))
        await commit_signal.wait()
        return []

    async def handle_expired_event(self, event: EventWithAttempts, student_topic: Topic) -> Outputs:
        """Commit `event` without its responses if the lake already has them, as it can after a crash."""
        assert isinstance(event, CuratedEvent)
        await self._first_write_finished.wait()
        async with self._write_lock:
            needs_attempts = self._writer is None or self._writer.needs_attempts(event)
        return await (
            super().handle_expired_event(event, student_topic) if needs_attempts else self.handle_event(event)
        )

    async def _commit_periodically(self) -> None:
        while True:
            interval_s = _DRAIN_COMMIT_INTERVAL_S if self._state.is_stopping else COMMIT_INTERVAL_S
            next_commit_at = time.monotonic() + interval_s
            await self._commit_batch()
            await asyncio.sleep(next_commit_at - time.monotonic())

    async def _commit_batch(self) -> None:
        """Commit the waiting events. The stage runner bounds their count and their bytes."""
        batch, self._batch = self._batch, []
        previous_generation = self._policy_generation
        async with self._write_lock:
            result = await self._write_with_retries([event for event, _ in batch])
        self._first_write_finished.set()
        if batch or result.withdrawn_ids or self._policy_generation != previous_generation:
            # Send the totals first, so that STEER sees a reached limit before it sees the freed capacity.
            await self._producer.send_events([(Topic.PROGRESS, ProgressEvent(statistics=result.statistics))])
            commit_events = build_commit_events(result, self._reports_failed_attempts)
            await self._producer.send_events([(Topic.LANDED, event) for event in commit_events])
        for _, commit_signal in batch:
            commit_signal.set()

    async def _write_with_retries(self, events: list[FinishedEvent]) -> CommitResult:
        """Commit `events`. After an outage or a conflict with another sink, rebuild the writer from the lake."""
        deadline = time.monotonic() + _RETRY_TIMEOUT_S
        while True:
            try:
                policy, generation = await self._exclusions.get_policy(max_age_s=0), self._exclusions.generation
                if self._writer is None or generation != self._policy_generation:
                    self._writer = None  # frees its indexes before the next writer builds its own
                    self._writer = await asyncio.to_thread(self._create_writer, policy)
                    self._policy_generation, self._rollouts = generation, RolloutDeduplicator(self._lake)
                new_events = await asyncio.to_thread(list, self._rollouts.filter_events(events))
                return await asyncio.to_thread(self._writer.write_events, new_events, policy.get_exclusion_reason)
            except DiskFullError:
                raise
            except (ServiceUnavailableError, UserError) as error:
                self._writer = None
                if time.monotonic() > deadline:
                    raise ServiceUnavailableError(str(error)) from error
                log.warning("The commit failed and will be retried in %d s: %s", _RETRY_INTERVAL_S, error)
                await asyncio.sleep(_RETRY_INTERVAL_S)

    def _create_writer(self, policy: ExclusionPolicy) -> LakeWriter:
        retry_on_conflict(delete_superseded_rows, self._lake, policy.seed_revisions)
        reject_lost_problems(self._lake, self._cluster)
        return LakeWriter(self._lake, self._settings.order, self._settings.required_attempts)

    async def _apply_holdouts_periodically(self) -> None:
        """Check the stored rows against each new version of `holdouts`. The scan does not block commits."""
        applied_version = None
        while True:
            try:
                if applied_version is None:
                    applied_version = await asyncio.to_thread(get_applied_version, self._lake)
                async with self._write_lock:  # every later commit uses this policy or a newer one
                    policy, version = await self._exclusions.get_policy(), self._exclusions.table_versions["holdouts"]
                if version != applied_version and await self._apply_holdouts(policy, version):
                    applied_version = version
            except (ServiceUnavailableError, UserError) as error:
                log.warning("Applying the holdouts failed and will be retried: %s", error)
            await asyncio.sleep(COMMIT_INTERVAL_S)

    async def _apply_holdouts(self, policy: ExclusionPolicy, version: int) -> bool:
        """Return False, and move no row, if `holdouts` is no longer at `version` after the scan."""
        matching_ids = set[str]()
        statements = self._lake.read_values("problems", ["id", "statement"])
        while batch := await asyncio.to_thread(list, islice(statements, _SCAN_BATCH_ROW_COUNT)):
            matching_ids |= await asyncio.to_thread(policy.holdouts.find_matching_ids, batch)
        async with self._write_lock:
            if await asyncio.to_thread(self._lake.get_version, "holdouts") != version:
                return False
            await asyncio.to_thread(move_held_out_rows, self._lake, policy.holdouts, matching_ids)
            await asyncio.to_thread(set_applied_version, self._lake, version)
        return True

    async def _compact_periodically(self) -> None:
        while True:
            await asyncio.sleep(_COMPACTION_INTERVAL_S)
            if self._writer is not None:
                try:
                    await asyncio.to_thread(self._writer.compact_tables)
                except DiskFullError:
                    raise
                except (ServiceUnavailableError, UserError) as error:
                    log.warning("Compaction failed and will be retried: %s", error)

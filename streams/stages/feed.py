"""FEED: offers problems to the trainer, and groups its graded rollouts. One worker is active.

A new problem's record stays unacknowledged until its rollouts are in Kafka, and a record of rollouts until its group
is, so a replay rebuilds the buffer and the open groups.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from msgspec.structs import replace

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...processors.router import compute_pass_rate
from ...schemas.checkpoint_labels import build_checkpoint_label
from ...schemas.events import AttemptedEvent, Candidate, FeedLoad, FeedRequest, ProgressEvent, RejectedEvent
from ...schemas.model_spec import TRAINER_STUDENT
from ...schemas.outcomes import Rejection
from ...schemas.problem import Pool
from ...schemas.settings import Settings
from ...schemas.topics import Topic
from ..caches.exclusion_cache import ExclusionCache
from ..caches.long_responses import store_responses
from ..caches.text_store import TextStore
from ..feed.buffer import Reported
from ..feed.groups import GroupCollector, OpenGroup
from ..feed.inventory import Inventory
from ..feed.replies import answer_request
from ..feed.router import FeedRouter
from ..monitoring.feed_metrics import FeedMetrics
from ..runtime.event_context import EventContext, current_event_context
from ..runtime.producer import BatchingProducer, Outputs
from ..runtime.task_supervisor import TaskSupervisor
from ..runtime.worker_state import WorkerState
from ..topology import FEED_STAGE
from .base import Stage

_TICK_INTERVAL_S = 0.1
_LOAD_HEARTBEAT_S = 2  # for a STEER that has just started in another worker


class FeedStage(Stage[Candidate | AttemptedEvent | FeedRequest]):
    def __init__(
        self,
        settings: Settings,
        lake: Lake,
        cluster: Cluster,
        producer: BatchingProducer,
        texts: TextStore,
        exclusions: ExclusionCache,
        feed: FeedRouter,
        feed_metrics: FeedMetrics,
        state: WorkerState,
        tasks: TaskSupervisor,
    ) -> None:
        self._settings = settings
        self._producer = producer
        self._texts = texts
        self._router = feed
        self._metrics = feed_metrics
        self._state = state
        self._tasks = tasks
        self._inventory = Inventory(settings, lake, cluster, exclusions, feed_metrics)
        self._groups = GroupCollector(settings.feed.group_size)
        self._has_complete_groups = asyncio.Event()

    @asynccontextmanager
    async def activate_stage(self) -> AsyncIterator[None]:
        await self._inventory.load_stored_problems()
        async with self._tasks.run_in_background(
            self._close_groups_periodically(),
            self._report_load_periodically(),
            self._inventory.update_periodically(),
            self._inventory.task_seeds.queue_requested_seeds(),
        ):
            try:
                with self._router.register_feed(self._inventory):
                    yield
            finally:
                self._metrics.clear_gauges()

    async def handle_event(self, event: Candidate | AttemptedEvent | FeedRequest) -> Outputs:
        match event:
            case Candidate():
                return await self._offer_candidate(event)
            case AttemptedEvent():
                return await self._add_rollouts(event)
            case FeedRequest():
                return await answer_request(event, self._inventory)

    async def _offer_candidate(self, candidate: Candidate) -> Outputs:
        outcome = await self._inventory.offer_candidate(candidate)
        if isinstance(outcome, Reported):
            return []
        if isinstance(outcome, Rejection):
            event = RejectedEvent.from_problem(candidate.problem, FEED_STAGE.name, outcome, candidate.usage)
            return [(Topic.REJECTED, event)]
        checkpoint = build_checkpoint_label(TRAINER_STUDENT, self._settings.prompt)
        event = AttemptedEvent(candidate=candidate, checkpoint=checkpoint, attempts=(), usage=candidate.usage)
        return [(Topic.ATTEMPTED, event)]

    async def _add_rollouts(self, part: AttemptedEvent) -> Outputs:
        assert part.group, "the event on `rollouts` has no `group`"
        buffer, problem_id, now = self._inventory.buffer, part.candidate.problem.id, time.monotonic()
        entry = buffer.entries.get(problem_id)
        group, new_attempts = self._groups.add_part(part, entry and entry.age_s, now, entry.lease_count if entry else 0)
        group.stored_texts |= current_event_context.get().stored_texts
        if new_attempts:
            buffer.record_rollouts(problem_id, new_attempts, part.group.step, now)
        if self._groups.has_complete_groups:
            self._has_complete_groups.set()
        await group.sent.wait()
        if group.error:
            raise group.error
        return []

    async def _close_groups_periodically(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_TICK_INTERVAL_S):
                    await self._has_complete_groups.wait()
            self._has_complete_groups.clear()
            for group in self._groups.pop_closed_groups(math.inf if self._state.is_stopping else time.monotonic()):
                self._tasks.start_task(self._send_group(group))

    async def _send_group(self, group: OpenGroup) -> None:
        event, buffer = group.build_event(), self._inventory.buffer
        problem = event.candidate.problem
        entry = buffer.entries.get(problem.id)
        # The trainer has trained on the problem, so it cannot stay in the validation pool.
        candidate = replace(
            event.candidate,
            problem=replace(problem, pool=Pool.TRAIN),
            pool=Pool.TRAIN,
            failures=(entry or event).candidate.failures,
        )
        buffer.record_route(problem.id, event.attempts)
        self._metrics.record_group(problem, compute_pass_rate(event.attempts), len(event.attempts))
        try:
            context = EventContext(FEED_STAGE.name, partition=0, stored_texts=group.stored_texts)
            output = await store_responses(replace(event, candidate=candidate), self._texts, context)
            await self._producer.send_events([(Topic.ATTEMPTED, output)])
        except Exception as error:  # each part becomes a dead letter, or fails the worker
            group.error = error
        group.sent.set()

    async def _report_load_periodically(self) -> None:
        reported_load, reported_at = FeedLoad(), -math.inf
        while True:
            load, now = self._inventory.buffer.measure_load(), time.monotonic()
            if load != reported_load or now - reported_at > _LOAD_HEARTBEAT_S:
                reported_load, reported_at = load, now
                self._metrics.record_load(load)
                event = ProgressEvent(statistics=self._state.statistics, feed=load)
                await self._producer.send_events([(Topic.PROGRESS, event)])
            await asyncio.sleep(_TICK_INTERVAL_S)

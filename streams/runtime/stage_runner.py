"""Runs one stage with at-least-once delivery.

Faust's own concurrency commits past unfinished events, and acknowledges failed ones. So a single reader starts a task
for each record, and `OffsetTracker` decides when a record is acknowledged.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from ...infra.kafka.cluster import Backlog
from ...schemas.errors import ServiceUnavailableError
from ..stage_spec import StageSpec
from ..stages.base import Stage
from ..topology import get_student_topic
from .faust_adapter import Partition, Record, StageConsumer
from .in_flight_limiter import InFlightLimiter, Slot
from .offset_tracker import OffsetTracker
from .record_processor import RecordProcessor
from .services import Services
from .stage_loader import bind_services, load_stage_class
from .time_slice import TimeSlice

_STALL_TIMEOUT_S = 90  # a consumer with lag and no progress for this long is restarted
_MAX_CONSECUTIVE_RESTARTS = 5  # with no event finished in between
_FAILURE_CHECK_INTERVAL_S = 0.5
_DRAIN_POLL_INTERVAL_S = 0.05
_NO_GENERATION = -1

log = logging.getLogger(__name__)


class StageRunner:
    """Owns one stage's consumer and handler, and limits its records in flight to `concurrency`."""

    def __init__(self, stage: StageSpec, services: Services, data_directory: Path) -> None:
        self.stage = stage
        self._limiter = InFlightLimiter(stage, services.models)
        self.concurrency = self._limiter.max_count
        self.finished_count = 0  # includes dead letters
        self.in_flight_count = 0
        self._cluster = services.cluster
        self._completions = services.completions
        self._state = services.state
        self._supervisor = services.tasks
        self._data_directory = data_directory
        self._processor = RecordProcessor(
            stage.name, services.producer, services.texts, self._limiter.max_bytes, get_student_topic(services.settings)
        )

        self._create_handler = bind_services(load_stage_class(stage), services)
        self._handler: asyncio.Future[Stage] = asyncio.Future()  # done once the handler has loaded its state
        self._handler_task: asyncio.Task[None] | None = None

        self._accepting_records = asyncio.Event()
        self._accepting_records.set()
        self._assigned_partitions: set[Partition] = set()
        self._generation = _NO_GENERATION
        self._offsets = OffsetTracker[Partition, Callable[[], object]]()  # holds no payload
        self._record_tasks: dict[Partition, set[asyncio.Task[None]]] = defaultdict(set)
        self._offset_gap_error: str | None = None
        self._progressed_at = time.monotonic()
        self._time_slice = TimeSlice()

    @property
    def dead_letter_count(self) -> int:
        return self._processor.dead_letter_count

    @property
    def failed_event_count(self) -> int:
        return self._processor.failed_event_count

    @property
    def has_joined(self) -> bool:
        """Whether this runner is a member of its consumer group, with partitions or as a standby."""
        return self._generation >= 0

    @property
    def is_active(self) -> bool:
        return bool(self._assigned_partitions)

    async def run_stage(self) -> None:
        """Consume until cancelled. Restart a failed consumer, and raise `ServiceUnavailableError` if that fails too."""
        restart_count = 0
        while True:
            previous_finished_count = self.finished_count
            failure = await self._consume_until_failure()
            restart_count = 1 if self.finished_count > previous_finished_count else restart_count + 1
            if restart_count > _MAX_CONSECUTIVE_RESTARTS:
                raise ServiceUnavailableError(
                    f"the stage {self.stage.name} still fails after {_MAX_CONSECUTIVE_RESTARTS} restarts: {failure}"
                )
            log.warning("Restarting the stage %s: %s", self.stage.name, failure)
            await asyncio.sleep(restart_count)

    async def drain_records(self) -> None:
        """Stop accepting records, and wait for those in flight."""
        self._accepting_records.clear()
        while self.in_flight_count:
            await asyncio.sleep(_DRAIN_POLL_INTERVAL_S)

    async def wait_for_backlog(self, backlogs: Iterable[Backlog]) -> None:
        """Wait until each of `backlogs` is acknowledged to its end, or belongs to another worker."""
        end_offsets = {Partition(backlog.topic, backlog.partition): backlog.end for backlog in backlogs if backlog.lag}
        while any(
            partition in self._assigned_partitions and self._offsets.get_acknowledged_offset(partition) < end_offset
            for partition, end_offset in end_offsets.items()
        ):
            await asyncio.sleep(_DRAIN_POLL_INTERVAL_S)

    async def _consume_until_failure(self) -> str:
        """Run one consumer, and return a description of its failure."""
        consumer = StageConsumer(
            self.stage,
            self._cluster,
            self._data_directory,
            on_record=self._receive_record,
            on_revoked=self._offsets.clear_deliveries,
            on_assigned=self._assign_partitions,
        )
        consumer.start_consuming()
        self._progressed_at, self._offset_gap_error = time.monotonic(), None
        try:
            while (failure := self._detect_failure(consumer)) is None:
                await asyncio.sleep(_FAILURE_CHECK_INTERVAL_S)
            return failure
        finally:
            self._assign_partitions(set(), _NO_GENERATION)
            await consumer.stop_consuming()

    def _detect_failure(self, consumer: StageConsumer) -> str | None:
        if error := consumer.error:
            return repr(error)
        if self._offset_gap_error:
            return self._offset_gap_error
        has_lag = any(
            backlog.lag and (backlog.topic, backlog.partition) in self._assigned_partitions
            for backlog in self._state.backlog
        )
        is_joining = consumer.is_rebalancing or not self.has_joined
        is_loading = self._handler_task is not None and not self._handler.done()
        is_draining = not self._accepting_records.is_set()
        if not is_joining and (self.in_flight_count or is_loading or is_draining or not has_lag):
            self._progressed_at = time.monotonic()
        is_stalled = time.monotonic() - self._progressed_at > _STALL_TIMEOUT_S
        return f"its consumer made no progress for {_STALL_TIMEOUT_S} s" if is_stalled else None

    def _assign_partitions(self, partitions: set[Partition], generation: int) -> None:
        """Cancel the work on lost partitions. Other work continues, and is acknowledged when Faust redelivers it."""
        # During a generation that this worker missed, another worker may have owned its partitions.
        is_continuous = bool(partitions) and generation == self._generation + 1
        retained_partitions = partitions if is_continuous else set()
        for partition in self._record_tasks.keys() - retained_partitions:
            for task in self._record_tasks.pop(partition):
                task.cancel()
        self._offsets.retain_partitions(retained_partitions)
        if self._handler_task is not None and not is_continuous:
            self._handler_task.cancel()
            self._handler_task = None
        if self._handler_task is None:
            if self._handler.done():
                self._handler = asyncio.Future()
            if partitions:
                self._handler_task = self._supervisor.start_task(self._run_handler(self._handler))
        self._assigned_partitions, self._generation = partitions, generation

    async def _run_handler(self, handler_future: asyncio.Future[Stage]) -> None:
        """Create a handler, publish it in `handler_future`, and keep it active until this task is cancelled."""
        handler = self._create_handler()
        async with handler.activate_stage():
            handler_future.set_result(handler)
            await asyncio.Event().wait()

    async def _receive_record(self, record: Record) -> None:
        try:
            await self._start_record(record)
            await self._time_slice.yield_if_expired()
        except Exception as error:  # Faust would restart the agent, and skip the record
            self._supervisor.report_failure(error)
            self._accepting_records.clear()

    async def _start_record(self, record: Record) -> None:
        """Start a task for `record` once a slot is free. Any await can span a rebalance, which makes `record` stale."""
        partition = record.partition
        await self._accepting_records.wait()
        handler = self._handler.result() if self._handler.done() else await asyncio.shield(self._handler)
        if not self._is_current(record) or not await self._check_offset(record):
            return
        if self.stage.roles and self._offsets.get_next_offset(partition) is None and self._is_current(record):
            await self._completions.restore_partition(self.stage.name, partition.number, record.timestamp_ms)
        slot = await self._limiter.acquire_slot(len(record.payload))
        await self._accepting_records.wait()
        if not self._is_current(record):
            slot.release_slot()
        elif self._offsets.add_delivery(partition, record.offset, record.acknowledge):
            self.in_flight_count += 1
            # An eager task computes within this stage's time slice.
            coroutine = self._processor.process_record(handler, record, on_enqueued=slot.release_slot)
            task = asyncio.Task(coroutine, loop=self._handler.get_loop(), eager_start=True)
            self._record_tasks[partition].add(task)
            task.add_done_callback(partial(self._handle_task_done, record, slot))
        else:
            slot.release_slot()
            self._acknowledge_finished(partition)

    def _is_current(self, record: Record) -> bool:
        return (
            record.generation == self._generation
            and record.partition in self._assigned_partitions
            and self._offset_gap_error is None
        )

    async def _check_offset(self, record: Record) -> bool:
        """Return whether `record` is the next on its partition. If records were skipped, request a consumer restart.

        During a rebalance Faust can deliver a record twice, or drop fetched records and then commit past them.
        """
        partition, offset = record.partition, record.offset
        expected_offset = self._offsets.get_next_offset(partition)
        if expected_offset is None:
            expected_offset = _get_committed_offset(self._state.backlog, partition)
            if offset > expected_offset:  # the polled backlog can be several seconds old
                backlogs = await asyncio.to_thread(self._cluster.fetch_backlog, {self.stage.name: [partition.topic]})
                expected_offset = _get_committed_offset(backlogs, partition)
        elif offset <= expected_offset:
            return offset == expected_offset
        # A gap is harmless if it has no records: they were deleted, or a transaction used those offsets.
        if offset > expected_offset:
            skipped_records = self._cluster.read_records([(partition.topic, partition.number, expected_offset, offset)])
            if await asyncio.to_thread(any, skipped_records):
                location = f"{partition.topic}[{partition.number}]"
                self._offset_gap_error = f"its consumer skipped offsets {expected_offset} to {offset - 1} of {location}"
        return self._offset_gap_error is None

    def _handle_task_done(self, record: Record, slot: Slot, task: asyncio.Task[None]) -> None:
        self.in_flight_count -= 1
        slot.release_slot()
        self._progressed_at = time.monotonic()
        partition_tasks = self._record_tasks[record.partition]
        is_owned = task in partition_tasks  # False if the partition was lost after the task started
        partition_tasks.discard(task)
        if task.cancelled():
            return
        if error := task.exception():
            self._supervisor.report_failure(error)
            return
        self.finished_count += 1
        if is_owned:
            self._offsets.mark_finished(record.partition, record.offset)
            self._acknowledge_finished(record.partition)

    def _acknowledge_finished(self, partition: Partition) -> None:
        for acknowledge in self._offsets.pop_acknowledgeable(partition):
            acknowledge()


def _get_committed_offset(backlogs: Iterable[Backlog], partition: Partition) -> int:
    return next(backlog.start for backlog in backlogs if (backlog.topic, backlog.partition) == partition)

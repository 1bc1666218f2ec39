"""One worker process: runs its stages until a limit is reached or it is interrupted, and then drains them."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from aiokafka import AIOKafkaConsumer

from ...infra.lake.queries.totals import read_statistics
from ...processors.steering.limits import describe_reached_limit
from ...schemas.events import InvalidEventError, ProgressEvent, decode_event
from ...schemas.timing import DRAIN_TIMEOUT_S
from ...schemas.topics import Topic
from ..monitoring.dead_letter_causes import find_top_causes
from ..monitoring.health_reporter import HealthReporter
from ..pending_events import fetch_dead_letter_backlog
from ..stage_spec import StageSpec, Trait
from .backlog_poller import BacklogPoller
from .disk_maintenance import DiskMaintenance
from .lake_poller import LakePoller
from .services import Services
from .stage_runner import StageRunner
from .stop_result import StopResult
from .tail_consumer import open_tail_consumer

_SHORT_DRAIN_TIMEOUT_S = 1
_BACKLOG_TIMEOUT_S = 10  # for each stage that blocks the drain

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, services: Services, stages: Sequence[StageSpec], data_directory: Path) -> None:
        self.services = services
        self.settings = services.settings
        self.cluster = services.cluster
        self.state = services.state
        self.tasks = services.tasks
        self.runners = [StageRunner(stage, services, data_directory) for stage in stages]
        self.health = HealthReporter(stages, services.models, services.producer, self.settings.monitoring)
        for runner in self.runners:
            if Trait.SERVES_TRAINER in runner.stage.traits:
                services.feed.is_standby = lambda runner=runner: runner.has_joined and not runner.is_active
        self._lake = services.lake
        self._roles = list(services.models)
        self._backlog_poller = BacklogPoller(self.cluster, self.state, self.runners)
        self._lake_poller = LakePoller(self._lake, self.state, services.models.get("student"), self.has_started)
        self._disk_maintenance = DiskMaintenance(services, self._has_active_sink)
        self._stop_result: asyncio.Future[StopResult] = asyncio.Future()
        self._force_stop = asyncio.Event()

    def has_started(self) -> bool:
        """Return whether any stage has joined its consumer group."""
        return any(runner.has_joined for runner in self.runners)

    def handle_interrupt(self) -> None:
        """Drain and stop. A second call aborts the drain, and the next run repeats the work that was in flight."""
        if self._stop_result.done():
            self._force_stop.set()
        self._request_stop("stopped")

    async def run_stages(self, timeout_s: float | None, stops_at_limit: bool = True) -> StopResult:
        """Run until a limit, an interrupt or `timeout_s`. Raise the first error of any stage or background task.

        Without `stops_at_limit`, a row limit or budget only stops new requests, and the caller interrupts the worker.
        """
        settings, tasks = self.settings, self.tasks
        if timeout_s is not None:
            reason = f"ran for {settings.minutes:g} minutes"
            asyncio.get_running_loop().call_later(timeout_s, self._request_stop, reason)
        try:
            await self._lake_poller.register_student(self.settings.prompt)
            await self._lake_poller.update_state()
            await self._backlog_poller.update_backlog()
            async with open_tail_consumer(self.cluster, Topic.PROGRESS) as progress_consumer:
                # Read the totals after subscribing, so that no commit falls between them and the first progress event.
                self.state.statistics = await asyncio.to_thread(
                    read_statistics, self._lake, settings.order, settings.required_attempts
                )
                async with tasks.run_in_background(
                    self._follow_progress(progress_consumer, stops_at_limit),
                    self.health.report_periodically(),
                    self._backlog_poller.poll_periodically(),
                    self._lake_poller.poll_periodically(),
                    self._backlog_poller.delete_records_periodically(),
                    *self._disk_maintenance.create_coroutines(),
                    *(runner.run_stage() for runner in self.runners),
                ):
                    await asyncio.wait([self._stop_result, tasks.failure], return_when=asyncio.FIRST_COMPLETED)
                    self.state.is_stopping = True
                    await _wait_for_first(
                        asyncio.create_task(self._drain_stages()),
                        asyncio.create_task(self._force_stop.wait()),
                        asyncio.shield(tasks.failure),
                    )
        finally:
            await tasks.close()
        if tasks.failure.done():
            raise tasks.failure.result()
        return await asyncio.to_thread(self._add_dead_letters, self._stop_result.result())

    def _has_active_sink(self) -> bool:
        return any(runner.is_active for runner in self.runners if Trait.WRITES_LAKE in runner.stage.traits)

    def _request_stop(self, reason: str, is_success: bool = True) -> None:
        if not self._stop_result.done():
            self._stop_result.set_result(StopResult(reason, is_success))

    async def _follow_progress(self, consumer: AIOKafkaConsumer, stops_at_limit: bool) -> None:
        """Keep the totals current, and stop at a limit or when STEER reports that the goal is unreachable."""
        while True:
            if stops_at_limit and (reason := describe_reached_limit(self.settings, self.state.statistics)):
                self._request_stop(reason)
            try:
                event = decode_event((await consumer.getone()).value or b"", ProgressEvent)
            except InvalidEventError:
                continue
            if event.feed:
                self.state.feed_load = event.feed
            elif event.exhaustion_reason is None:
                self.state.statistics = event.statistics
            else:
                self._request_stop(f"cannot reach the goal: {event.exhaustion_reason}", is_success=False)

    async def _drain_stages(self) -> None:
        if self.tasks.failure.done():
            return
        timeout_s = _SHORT_DRAIN_TIMEOUT_S if self._can_abandon_model_calls() else DRAIN_TIMEOUT_S
        log.info("Finishing the work in flight (up to %d s; Ctrl-C stops at once)", timeout_s)
        stopping_runners = [runner for runner in self.runners if Trait.RUNS_DURING_DRAIN not in runner.stage.traits]
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                await asyncio.gather(*(runner.drain_records() for runner in stopping_runners))
        for runner in self.runners:  # in topology order, so that each stage also processes its predecessor's outputs
            if Trait.BLOCKS_DRAIN in runner.stage.traits:
                await self._wait_for_current_backlog(runner)

    def _can_abandon_model_calls(self) -> bool:
        """Return whether the row limit is reached and every model is local, so that repeating its calls is free."""
        settings = self.settings
        has_all_rows = settings.rows is not None and self.state.statistics.matching >= settings.rows
        specs = [settings.resolve_role(role).spec for role in self._roles]
        return has_all_rows and bool(specs) and all(spec and spec.can_abandon_requests for spec in specs)

    async def _wait_for_current_backlog(self, runner: StageRunner) -> None:
        """Wait only for the records that exist now, since other workers can keep adding more."""
        topics = [topic for topic in runner.stage.input_topics if topic not in runner.stage.held_topics]
        backlogs = await asyncio.to_thread(self.cluster.fetch_backlog, {runner.stage.name: topics})
        with suppress(TimeoutError):
            async with asyncio.timeout(_BACKLOG_TIMEOUT_S):
                await runner.wait_for_backlog(backlogs)

    def _add_dead_letters(self, result: StopResult) -> StopResult:
        return replace(
            result,
            dead_letter_count=fetch_dead_letter_backlog(self.cluster).lag,
            dead_letter_causes=find_top_causes(self.cluster),
            failed_event_count=sum(runner.failed_event_count for runner in self.runners),
        )


async def _wait_for_first(*futures: asyncio.Future) -> None:
    """Wait for the first of `futures`, cancel the others, and raise its exception if it has one."""
    done_futures, pending_futures = await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)
    for future in pending_futures:
        future.cancel()
    for future in done_futures:
        future.result()

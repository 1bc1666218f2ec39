"""Stops a worker on a full disk. In the worker with the active sink, also bounds and records the disk use."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from ...infra.disk import check_free_space, list_data_directories
from ...infra.lake.auto_vacuum import is_vacuum_due, run_vacuum_process
from ...infra.lake.disk_history import DiskHistory, Store
from ...infra.lake.retention import save_retention_hours
from ...schemas.errors import ServiceUnavailableError, UserError
from ..monitoring.disk_usage import measure_kafka_usage, measure_lake_usage
from ..operations.topic_retention import trim_reply_topics
from .services import Services

_SPACE_CHECK_INTERVAL_S = 0.5
_ACTIVATION_POLL_INTERVAL_S = 1
_TRIM_INTERVAL_S = 60
_SAMPLE_INTERVAL_S = 300
_VACUUM_CHECK_INTERVAL_S = 300

log = logging.getLogger(__name__)


class DiskMaintenance:
    """Periodic tasks, of which only a full disk stops the worker. `is_active` returns whether it has the sink."""

    def __init__(self, services: Services, is_active: Callable[[], bool]) -> None:
        self._settings = services.settings
        self._lake = services.lake
        self._cluster = services.cluster
        self._state = services.state
        self._is_active = is_active
        self._directories = list_data_directories(services.settings)
        self._unsaved_hours = services.settings.retention.lake_hours

    def create_coroutines(self) -> list[Coroutine[Any, Any, None]]:
        """Return the tasks, each of which runs until it is cancelled."""
        return [
            self._check_space_periodically(),
            self._repeat_task("The automatic vacuum", self._vacuum_lake, _VACUUM_CHECK_INTERVAL_S),
            self._repeat_task("Trimming the topics", self._trim_topics, _TRIM_INTERVAL_S),
            self._repeat_task("Measuring the disk use", self._record_usage, _SAMPLE_INTERVAL_S),
        ]

    async def _check_space_periodically(self) -> None:
        while self._directories:
            await asyncio.to_thread(check_free_space, self._directories)
            await asyncio.sleep(_SPACE_CHECK_INTERVAL_S)

    async def _repeat_task(self, description: str, run_task: Callable[[], Awaitable[None]], interval_s: float) -> None:
        while True:
            while not self._is_active() or self._state.is_stopping:
                self._state.disk_usage = {}
                await asyncio.sleep(_ACTIVATION_POLL_INTERVAL_S)
            try:
                await run_task()
            except (ServiceUnavailableError, UserError, OSError) as error:
                check_free_space(self._directories)
                log.warning("%s failed and will be retried in %d s: %s", description, interval_s, error)
            await asyncio.sleep(interval_s)

    async def _vacuum_lake(self) -> None:
        if self._unsaved_hours is not None:
            await asyncio.to_thread(save_retention_hours, self._lake, self._unsaved_hours)
            self._unsaved_hours = None
        if await asyncio.to_thread(is_vacuum_due, self._lake):
            await run_vacuum_process(self._lake)

    async def _trim_topics(self) -> None:
        deleted_counts = await asyncio.to_thread(trim_reply_topics, self._cluster, self._settings)
        for topic, count in deleted_counts.items():
            log.debug("Deleted %d records of %s, which exceeded retention.topic_gb", count, topic)

    async def _record_usage(self) -> None:
        self._state.disk_usage = usage_by_store = {
            Store.LAKE: await asyncio.to_thread(measure_lake_usage, self._lake),
            Store.KAFKA: await asyncio.to_thread(measure_kafka_usage, self._lake, self._settings, self._cluster),
        }
        for store, usage in usage_by_store.items():
            if usage.used_bytes is not None and not usage.age_s:  # otherwise it is an earlier sample
                await asyncio.to_thread(DiskHistory(self._lake, store).add_sample, usage.used_bytes)

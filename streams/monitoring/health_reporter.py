"""Checks the model servers that one worker calls, and reports their failures on the `health` topic."""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping, Sequence

from ...schemas.events import HealthReport, ServerStatus
from ...schemas.settings.monitoring import MonitoringSettings
from ...schemas.topics import Topic
from ..runtime.metered_model import MeteredModel
from ..runtime.producer import BatchingProducer
from ..runtime.worker_id import WORKER_ID
from ..stage_spec import StageSpec
from .health import describe_failures

_CHECK_INTERVAL_S = 1
_REPEAT_INTERVAL_S = 10  # a failure is reported repeatedly, because `HealthReader` reads only the newest records

log = logging.getLogger(__name__)


class HealthReporter:
    def __init__(
        self,
        stages: Sequence[StageSpec],
        models: Mapping[str, MeteredModel],
        producer: BatchingProducer,
        settings: MonitoringSettings,
    ) -> None:
        self.server_statuses: list[ServerStatus] = []
        self._stage_roles = [(stage.name, role) for stage in stages for role in stage.roles if role in models]
        self._models = models
        self._producer = producer
        self._settings = settings

    async def report_periodically(self) -> None:
        reported_failures: tuple[ServerStatus, ...] = ()
        reported_at = 0.0
        while True:
            self.server_statuses = list(self._check_servers())
            failures = tuple(status for status in self.server_statuses if status.error)
            has_changed = failures != reported_failures
            if has_changed:
                log.warning("%s", describe_failures(failures) or "All model servers are responding again.")
            if has_changed or (failures and time.monotonic() - reported_at > _REPEAT_INTERVAL_S):
                reported_failures, reported_at = failures, time.monotonic()
                await self._producer.send_events([(Topic.HEALTH, HealthReport(worker=WORKER_ID, failures=failures))])
            await asyncio.sleep(_CHECK_INTERVAL_S)

    def _check_servers(self) -> Iterator[ServerStatus]:
        for stage, role in self._stage_roles:
            errors_by_server = self._models[role].model.check_servers(self._settings.server_down_s)
            is_blocking = all(errors_by_server.values())
            for server, error in errors_by_server.items():
                yield ServerStatus(stage=stage, role=role, server=server, error=error, blocking=is_blocking)

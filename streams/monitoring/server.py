"""Serves /metrics, /healthz and /readyz from the worker's own event loop, so that a blocked loop fails its probes."""

import asyncio
import errno
import logging
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, ProcessCollector, generate_latest
from prometheus_client.core import Metric

from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.settings.monitoring import DEFAULT_PORT, MonitoringSettings
from ..runtime.worker import Worker
from .health import describe_failures, get_blocked_stages
from .lag_monitor import LagMonitor
from .metrics import (
    build_readiness_metric,
    collect_disk_metrics,
    collect_statistics_metrics,
    collect_status_metrics,
    collect_worker_metrics,
)
from .status import FactoryStatus

_MAX_PORT_ATTEMPTS = 1000
_MIN_POLL_INTERVAL_S = 2
_MAX_RESPONSE_DELAY_S = 0.8  # a probe's timeout is commonly one second
_KAFKA_TIMEOUT_S = 15
_POLL_SHUTDOWN_TIMEOUT_S = 5

log = logging.getLogger(__name__)


class MonitoringEndpoints:
    """The HTTP handlers. They poll Kafka only on request, so an unmonitored worker has no polling cost."""

    def __init__(self) -> None:
        self._worker: Worker | None = None
        self._lag_monitor: LagMonitor | None = None
        self._status: FactoryStatus | None = None
        self._poll_task: asyncio.Task[None] | None = None
        self._poll_started_at = 0.0
        self._process_collector = ProcessCollector(registry=None)

    @asynccontextmanager
    async def watch_worker(self, worker: Worker) -> AsyncIterator[None]:
        """Report on `worker`, and poll its Kafka cluster until the context exits."""
        self._worker, self._lag_monitor = worker, LagMonitor(worker.cluster, worker.settings)
        try:
            yield
        finally:
            self._lag_monitor = None
            if self._poll_task is not None:  # its thread cannot be cancelled, and needs the cluster until it ends
                await asyncio.wait([self._poll_task], timeout=_POLL_SHUTDOWN_TIMEOUT_S)

    async def serve_liveness(self, _: web.Request) -> web.Response:
        return web.Response(text="alive\n")

    async def serve_readiness(self, _: web.Request) -> web.Response:
        await self._refresh_status()
        reason = self._get_unready_reason()
        server_failures = describe_failures(self._worker.health.server_statuses) if self._worker else ""
        lines = filter(None, (reason or "ready", server_failures))
        return web.Response(text="".join(f"{line}\n" for line in lines), status=503 if reason else 200)

    async def serve_metrics(self, _: web.Request) -> web.Response:
        await self._refresh_status()
        return web.Response(body=generate_latest(self), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    def collect(self) -> Iterator[Metric]:
        """Yield all metrics. This implements the collector protocol of `prometheus_client`."""
        yield from self._process_collector.collect()
        yield build_readiness_metric(self._get_unready_reason() is None)
        if (worker := self._worker) is not None:
            yield from collect_worker_metrics(worker.runners, worker.health.server_statuses)
            yield from collect_disk_metrics(worker.state.disk_usage)
            if worker.settings.has_trainer:
                yield from worker.services.feed_metrics.collect()
            if worker.has_started():  # before that, the totals have not been read
                yield from collect_statistics_metrics(worker.state.statistics, worker.settings)
        if self._status is not None and not self._is_kafka_unresponsive():
            yield from collect_status_metrics(self._status)

    def _get_unready_reason(self) -> str | None:
        if self._worker is None:
            return "starting: opening Kafka and the models"
        if self._worker.state.is_stopping:
            return "draining"
        if self._is_kafka_unresponsive():
            return "Kafka does not respond"
        if get_blocked_stages(self._worker.health.server_statuses):
            return "stalled"
        joining_stages = [runner.stage.name for runner in self._worker.runners if not runner.has_joined]
        return f"joining: {', '.join(joining_stages)}" if joining_stages else None

    def _is_kafka_unresponsive(self) -> bool:
        if self._poll_task is None:
            return False
        if self._poll_task.done():
            return self._status is None
        return time.monotonic() - self._poll_started_at > _KAFKA_TIMEOUT_S

    async def _refresh_status(self) -> None:
        """Start a poll if one is due. If Kafka is slow, return early, so that the response uses the previous poll."""
        now = time.monotonic()
        is_due = self._poll_task is None or (
            self._poll_task.done() and now - self._poll_started_at > _MIN_POLL_INTERVAL_S
        )
        if is_due and self._lag_monitor is not None:
            self._poll_started_at, self._poll_task = now, asyncio.create_task(self._poll_status(self._lag_monitor))
        if self._poll_task is not None:
            await asyncio.wait([self._poll_task], timeout=_MAX_RESPONSE_DELAY_S)

    async def _poll_status(self, lag_monitor: LagMonitor) -> None:
        try:
            self._status = await asyncio.to_thread(lag_monitor.read_status)
        except ServiceUnavailableError:
            self._status = None  # the worker reports a cluster that stays unavailable


@asynccontextmanager
async def serve_monitoring(settings: MonitoringSettings) -> AsyncIterator[MonitoringEndpoints]:
    """Start the server. It reports ready only after `watch_worker` is entered and all stages have joined."""
    endpoints, app = MonitoringEndpoints(), web.Application()
    app.router.add_get("/metrics", endpoints.serve_metrics)
    app.router.add_get("/healthz", endpoints.serve_liveness)
    app.router.add_get("/readyz", endpoints.serve_readiness)
    server = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await server.setup()
    try:
        log.info("Metrics and probes are at %s/metrics, /healthz and /readyz", await _bind_port(server, settings))
        yield endpoints
    finally:
        await server.cleanup()


async def _bind_port(server: web.AppRunner, settings: MonitoringSettings) -> str:
    """Listen on `settings.port`, or else on the first free port from `DEFAULT_PORT`. Return the base URL."""
    ports = [settings.port] if settings.port else range(DEFAULT_PORT, DEFAULT_PORT + _MAX_PORT_ATTEMPTS)
    for port in ports:
        site = web.TCPSite(server, settings.host, port)
        try:
            await site.start()
            return site.name
        except OSError as error:
            await site.stop()
            if error.errno != errno.EADDRINUSE or port == ports[-1]:
                raise UserError(
                    f"cannot serve metrics on {settings.host}:{port} ({error.strerror}); "
                    "check monitoring.host and monitoring.port"
                ) from error
    raise AssertionError("unreachable: the last port either binds or raises")

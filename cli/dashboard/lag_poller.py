"""Polling of consumer lag and dead letters in a background thread, so that no HTTP request waits for the broker."""

import threading
import time
from typing import Any

from ...infra.kafka.broker import STOP_TIMEOUT_S, LocalBroker
from ...infra.kafka.cluster import Backlog, Cluster, connect_cluster
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.settings import Settings
from ...streams.monitoring.lag_monitor import LagMonitor
from ...streams.monitoring.status import FactoryStatus
from ...streams.pending_events import decode_dead_letters, fetch_dead_letter_backlog
from ...streams.topology import FEED_STAGE, LAKE_STAGE, STAGES
from ..reporting.run_records import RunRecords
from ..reporting.status_report import describe_errors, describe_state
from .rejects import render_dead_letter

_POLL_INTERVAL_S = 2
_MAX_STATUS_AGE_S = 15
_MAX_DEAD_LETTERS = 50
_STUDENT_STAGE_NAMES = {stage.name for stage in STAGES if "student" in stage.roles}


class LagPoller:
    """A background thread that polls the factory's status from Kafka and caches the latest result."""

    def __init__(self, settings: Settings, run_records: RunRecords) -> None:
        self._settings = settings
        self._run_records = run_records
        self._status: FactoryStatus | None = None
        self._polled_at = 0.0
        self._dead_letter_backlog: Backlog | None = None
        self._dead_letters: list[dict[str, Any]] = []
        self._has_trainer = settings.has_trainer
        self._error_message: str | None = None  # reported while the status is missing or stale
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._poll_with_reconnects, name="lag-poller", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Stop polling. If Kafka is responding, join the thread, so that it can stop a local broker that it started."""
        self._stop_event.set()
        self._thread.join(STOP_TIMEOUT_S if self._get_fresh_status() else 0)

    def is_sink_running(self) -> bool:
        status = self._get_fresh_status()
        return status is not None and any(stage.workers for stage in status.stages if stage.stage == LAKE_STAGE.name)

    def get_status(self) -> dict[str, Any]:
        """Return the status for the API. `state` is the factory's state, "unreachable", "connecting" or "absent"."""
        status = self._get_fresh_status()
        run_failure = self._run_records.read_failure(status.state if status else None)
        if status:
            state, note = status.state, describe_state(status)
        elif self._error_message:
            state, note = "unreachable", self._error_message
        elif self._has_broker():
            state, note = "connecting", "Connecting to Kafka…"
        else:
            state, note = "absent", "This home has no broker, so there is no lag to show."
        return {
            "state": state,
            "note": note,
            "alert": describe_errors(status.server_failures if status else (), run_failure),
            "flow": status,
            "has_trainer": self._has_trainer,
        }

    def get_dead_letters(self) -> dict[str, Any]:
        """Return the newest dead letters, and the total that has not been replayed, which is None without Kafka."""
        status = self._get_fresh_status()
        return {"rows": self._dead_letters if status and status.dead else [], "total": status and status.dead}

    def _get_fresh_status(self) -> FactoryStatus | None:
        return self._status if time.monotonic() - self._polled_at < _MAX_STATUS_AGE_S else None

    def _has_broker(self) -> bool:
        return bool(self._settings.kafka.hosts) or LocalBroker(self._settings.home_path).directory.is_dir()

    def _poll_with_reconnects(self) -> None:
        while not self._stop_event.is_set():
            try:
                if self._has_broker():  # connecting would create a local broker in a home that has none
                    with connect_cluster(self._settings) as cluster:
                        self._poll_until_stopped(cluster)
            except (ServiceUnavailableError, UserError) as error:
                self._error_message = str(error)
            self._stop_event.wait(_POLL_INTERVAL_S)

    def _poll_until_stopped(self, cluster: Cluster) -> None:
        monitor = LagMonitor(cluster, self._settings)
        while not self._stop_event.is_set():
            status = monitor.read_status()
            if status.dead:
                self._refresh_dead_letters(cluster)
            # The workers override the settings, which may be those of another machine or of an earlier run.
            running_stages = {stage.stage for stage in status.stages if stage.workers}
            if running_stages & {FEED_STAGE.name, *_STUDENT_STAGE_NAMES}:
                self._has_trainer = FEED_STAGE.name in running_stages
            self._status, self._polled_at = status, time.monotonic()
            self._error_message = "Kafka is not responding."  # reported only if the next poll hangs
            self._stop_event.wait(_POLL_INTERVAL_S)

    def _refresh_dead_letters(self, cluster: Cluster) -> None:
        backlog = fetch_dead_letter_backlog(cluster)
        if backlog != self._dead_letter_backlog:
            newest_range = backlog._replace(start=max(backlog.start, backlog.end - _MAX_DEAD_LETTERS))
            self._dead_letters = list(map(render_dead_letter, decode_dead_letters(cluster, newest_range)))[::-1]
            self._dead_letter_backlog = backlog

"""Determines whether a server is down, from its failed requests and from probes while no request succeeds."""

import asyncio
import math
import time

from .endpoint import Endpoint
from .errors import EndpointError

_REQUEST_ERROR_TTL_S = 30  # longer than the maximum backoff, so a server that keeps failing stays down


class _FailureStreak:
    """Consecutive failures with no success between them."""

    def __init__(self) -> None:
        self.error: EndpointError | None = None
        self.started_at = self.ended_at = 0.0

    def add_failure(self, error: EndpointError, started_at: float, ended_at: float) -> None:
        if self.error is None:
            self.started_at = started_at
        # Messages may contain request IDs. Keeping the first error of each cause keeps the alert's labels stable.
        if self.error is None or self.error.cause is not error.cause:
            self.error = error
        self.ended_at = ended_at

    def get_error_message(self, min_duration_s: float) -> str | None:
        duration_s = min(time.monotonic(), self.ended_at) - self.started_at
        return str(self.error) if self.error and duration_s >= min_duration_s else None


class ServerHealth:
    """Tracks one server's consecutive request failures and probe failures."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._request_failures, self._probe_failures = _FailureStreak(), _FailureStreak()
        self._last_success_at = self._last_probe_at = -math.inf
        self._probe_task: asyncio.Task[None] | None = None

    def record_success(self) -> None:
        self._last_success_at = time.monotonic()
        self._request_failures.error = self._probe_failures.error = None

    def record_failure(self, error: EndpointError) -> None:
        """Record a failed request. A Retry-After header extends the failure until that time."""
        now = time.monotonic()
        self._request_failures.add_failure(error, now, now + (error.retry_after_s or 0))

    def check_health(self, grace_s: float) -> str | None:
        """Return the error message if the server has been failing for `grace_s`, and start a probe if one is due.

        Probes detect a server that is down while idle, or that accepts requests and never responds.
        """
        now = time.monotonic()
        is_probing = self._probe_task is not None and not self._probe_task.done()
        if not is_probing and now - max(self._last_success_at, self._last_probe_at) >= grace_s:
            self._last_probe_at, self._probe_task = now, asyncio.create_task(self._probe_server())
        if now - self._request_failures.ended_at > _REQUEST_ERROR_TTL_S:
            self._request_failures.error = None
        return self._probe_failures.get_error_message(grace_s) or self._request_failures.get_error_message(grace_s)

    async def close(self) -> None:
        if self._probe_task is not None:
            self._probe_task.cancel()
            await asyncio.wait([self._probe_task])

    async def _probe_server(self) -> None:
        try:
            await self._endpoint.check_reachable()
        except EndpointError as error:
            if self._last_success_at < self._last_probe_at:
                self._probe_failures.add_failure(error, self._last_probe_at, time.monotonic())
        else:
            # The server has recovered. The next successful request may take minutes, so do not wait for it.
            if self._probe_failures.error is not None:
                self._request_failures.error = None
            self._probe_failures.error = None

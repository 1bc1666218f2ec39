"""Times out a request when it stops making progress, however long it takes in total."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator

# How many timeouts a request may last while it shows only indirect evidence that it is running.
_MAX_UNOBSERVED_TIMEOUTS = 4
_BUCKETS_PER_TIMEOUT = 64
_MIN_SUSTAINED_S = 10.0


class ServerActivity:
    """The times at which one server last sent output, by the time at which each request was sent."""

    def __init__(self, timeout_s: float) -> None:
        self.timeout_s = timeout_s
        self.last_output_at = -math.inf
        # Output for a request that has run for a while. It shows that the server is up, even if none has finished.
        self.last_sustained_output_at = -math.inf
        self._output_times: dict[int, float] = {}

    @contextlib.asynccontextmanager
    async def monitor_request(self, is_streamed: bool) -> AsyncIterator["RequestActivity"]:
        """Raise `TimeoutError` in the block when the request has stalled."""
        async with asyncio.timeout(None) as timeout:
            request = RequestActivity(self, is_streamed, timeout)
            try:
                yield request
            finally:
                request.cancel_timer()

    def record_output(self, sent_at: float, now: float) -> None:
        bucket = self._get_bucket(sent_at)
        if bucket not in self._output_times:
            oldest_time = now - _MAX_UNOBSERVED_TIMEOUTS * self.timeout_s
            self._output_times = {
                key: output_at for key, output_at in self._output_times.items() if output_at > oldest_time
            }
        self._output_times[bucket] = self.last_output_at = now
        if now - sent_at > _MIN_SUSTAINED_S:
            self.last_sustained_output_at = now

    def get_last_output_time(self, sent_at: float) -> float:
        """Return the last time at which a request that was sent up to about `sent_at` had output, or `sent_at`."""
        last_bucket = self._get_bucket(sent_at) + 1  # concurrent requests can arrive in any order
        return max([sent_at, *(output_at for bucket, output_at in self._output_times.items() if bucket <= last_bucket)])

    def _get_bucket(self, sent_at: float) -> int:
        return int(sent_at * _BUCKETS_PER_TIMEOUT / self.timeout_s)


class RequestActivity:
    """The deadline of one request.

    Output for an earlier request extends it, because this request may be queued behind that one. Keep-alive bytes
    extend it only up to a limit, and so does any output of the server if this request is not streamed.
    """

    def __init__(self, server: ServerActivity, is_streamed: bool, timeout: asyncio.Timeout) -> None:
        self.is_streamed = is_streamed
        self._server = server
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._sent_at = self._last_bytes_at = time.monotonic()
        self._timer = self._loop.call_later(server.timeout_s, self._check_deadline)

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._sent_at

    def record_bytes(self, has_output: bool) -> None:
        self._last_bytes_at = time.monotonic()
        if has_output:
            self._server.record_output(self._sent_at, self._last_bytes_at)

    def cancel_timer(self) -> None:
        self._timer.cancel()

    def _check_deadline(self) -> None:
        server, now = self._server, time.monotonic()
        output_at = server.get_last_output_time(self._sent_at)
        evidence_at = self._last_bytes_at if self.is_streamed else max(self._last_bytes_at, server.last_output_at)
        deadline = min(
            max(output_at, evidence_at) + server.timeout_s, output_at + _MAX_UNOBSERVED_TIMEOUTS * server.timeout_s
        )
        if deadline > now:
            self._timer = self._loop.call_later(deadline - now, self._check_deadline)
        else:
            self._timeout.reschedule(self._loop.time())

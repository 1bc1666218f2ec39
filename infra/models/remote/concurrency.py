"""Adaptive concurrency limits, backoff and load balancing for the servers of one model."""

import asyncio
import logging
import time
from collections import deque

from .endpoint import Endpoint
from .errors import EndpointError, ErrorCause
from .health import ServerHealth

log = logging.getLogger(__name__)

_INITIAL_BACKOFF_S = 0.25
_PERSISTENT_BACKOFF_S = 16 * _INITIAL_BACKOFF_S
_MAX_BACKOFF_S = 15.0
_LIMIT_INCREMENT = 0.1  # per successful request, so the limit grows by about 10% per `limit` requests


class EndpointState:
    """One server's concurrency limit, which halves under overload, and the backoff that all its requests share."""

    def __init__(self, endpoint: Endpoint, max_limit: int) -> None:
        self.endpoint = endpoint
        self.health = ServerHealth(endpoint)
        self.in_flight_count = 0
        self.limit = float(max_limit)
        self.backoff_until = self.last_used_at = 0.0
        self.consecutive_error_count = 0
        self._max_limit = max_limit
        self._limit_halved_at = 0.0
        self._backoff_started_at = 0.0
        self._next_backoff_s = _INITIAL_BACKOFF_S

    def record_success(self) -> None:
        self.health.record_success()
        self.limit = min(self._max_limit, self.limit + _LIMIT_INCREMENT)
        self.consecutive_error_count = 0
        self._next_backoff_s = _INITIAL_BACKOFF_S

    def halve_limit(self, sent_at: float) -> None:
        """Halve the limit, unless it has already been halved since the failed request was sent at `sent_at`."""
        if sent_at >= self._limit_halved_at:
            self.limit = max(1.0, min(self.limit, self.in_flight_count) / 2)
            self._limit_halved_at = time.monotonic()

    def start_backoff(self, sent_at: float, error: EndpointError) -> None:
        """Pause requests for twice the previous backoff, or for `error.retry_after_s` if that is longer."""
        now = time.monotonic()
        if error.retry_after_s is not None:
            self.backoff_until = max(self.backoff_until, now + error.retry_after_s)
        if sent_at < self._backoff_started_at:
            return
        # Brief overload is normal, so it is logged only once it has persisted through several backoffs.
        logged_backoff_s = _PERSISTENT_BACKOFF_S if error.cause is ErrorCause.OVERLOADED else _INITIAL_BACKOFF_S
        if self._next_backoff_s == logged_backoff_s:
            log.warning("%s; retrying", error)
        self.backoff_until = max(self.backoff_until, now + self._next_backoff_s)
        self._backoff_started_at = now
        self._next_backoff_s = min(_MAX_BACKOFF_S, self._next_backoff_s * 2)


class ConcurrencyLimiter:
    """Assigns request slots on the least loaded server, in first-in, first-out order."""

    def __init__(self, states: list[EndpointState]) -> None:
        self.states = states
        self._waiters: deque[tuple[asyncio.Future[EndpointState], EndpointState | None]] = deque()
        self._wakeup_timer: asyncio.TimerHandle | None = None

    async def acquire_slot(self, last_failed_server: EndpointState | None, timeout_s: float) -> EndpointState | None:
        """Reserve a slot and return its server, or None after `timeout_s`. Free the slot with `release_slot`.

        `last_failed_server` is chosen only if no other has a free slot.
        """
        if not self._waiters and (state := self._try_acquire_slot(last_failed_server)):
            return state
        future: asyncio.Future[EndpointState] = asyncio.get_running_loop().create_future()
        self._waiters.append((future, last_failed_server))
        self._assign_slots()
        try:
            async with asyncio.timeout(timeout_s):
                return await future
        except TimeoutError:
            return None if future.cancelled() else future.result()
        except asyncio.CancelledError:
            if not future.cancelled():
                self.release_slot(future.result())
            raise

    def release_slot(self, state: EndpointState) -> None:
        state.in_flight_count -= 1
        self._assign_slots()

    def _try_acquire_slot(self, last_failed_server: EndpointState | None) -> EndpointState | None:
        now = time.monotonic()
        available_states = [
            state for state in self.states if state.backoff_until <= now and state.in_flight_count + 1 <= state.limit
        ]
        if not available_states:
            return None
        state = min(
            available_states, key=lambda state: (state is last_failed_server, state.in_flight_count, state.last_used_at)
        )
        state.last_used_at = now
        state.in_flight_count += 1
        return state

    def _assign_slots(self) -> None:
        now = time.monotonic()
        while self._waiters:
            future, last_failed_server = self._waiters[0]
            if not future.cancelled():
                if (state := self._try_acquire_slot(last_failed_server)) is None:
                    self._schedule_wakeup(now)
                    return
                future.set_result(state)
            self._waiters.popleft()

    def _schedule_wakeup(self, now: float) -> None:
        """Assign slots again when the earliest backoff ends."""
        if delays_s := [state.backoff_until - now for state in self.states if state.backoff_until > now]:
            if self._wakeup_timer:
                self._wakeup_timer.cancel()
            self._wakeup_timer = asyncio.get_running_loop().call_later(min(delays_s), self._assign_slots)

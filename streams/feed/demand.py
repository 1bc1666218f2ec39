"""Sizes the buffer of new problems from the trainer's requests. A small buffer keeps problems near the frontier."""

from collections import deque

_INITIAL_COUNT = 1024  # until the first request
_MIN_COUNT = 64
_BATCH_COUNT = 2
_RECENT_REQUEST_COUNT = 8
_REFILL_LATENCY_S = 2  # from a group's rollouts to its children


class DemandEstimator:
    """A burst of small requests, as from a data loader, counts as one batch."""

    def __init__(self, max_count: int) -> None:
        self._max_count = max_count
        self._requests = deque[tuple[float, int]]()  # time and count, within `_REFILL_LATENCY_S`
        self._window_count = 0
        self._recent_counts = deque[int](maxlen=_RECENT_REQUEST_COUNT)  # the demand at each recent request

    def record_request(self, count: int, now: float) -> None:
        while self._requests and self._requests[0][0] < now - _REFILL_LATENCY_S:
            self._window_count -= self._requests.popleft()[1]
        self._requests.append((now, count))
        self._window_count += count
        self._recent_counts.append(max(_BATCH_COUNT * count, self._window_count))

    def get_target_count(self) -> int:
        """Return how many new problems should wait: two batches, or what a fast trainer takes during a refill."""
        return min(self._max_count, max(_MIN_COUNT, max(self._recent_counts, default=_INITIAL_COUNT)))

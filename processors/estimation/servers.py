"""A queueing model of a model server, of the sandbox, or of the stages that call no model."""

import heapq
import itertools
import math
from collections import deque

from ...schemas.estimation import ServerLoad


class QueueingServer[T]:
    """Serves up to `load.concurrency` requests at once, and queues the others in arrival order.

    Above the sample's load, latency grows with the number of served requests to the power `slowdown_exponent`.
    """

    def __init__(self, load: ServerLoad, slowdown_exponent: float) -> None:
        self.next_finish_time = math.inf
        self._load = load
        self._slowdown_exponent = slowdown_exponent
        self._queue = deque[tuple[T, float]]()
        self._heap: list[tuple[float, int, T]] = []  # the value of `_served_s` at which each request finishes
        self._insertion_numbers = itertools.count()
        self._served_s = 0.0  # the service that one request would have received from the start to `_updated_at`
        self._updated_at = 0.0
        self._slowdown = 1.0

    def __len__(self) -> int:
        return len(self._heap) + len(self._queue)

    def add_request(self, request: T, service_s: float, now: float) -> None:
        self._queue.append((request, service_s))
        self._served_s += (now - self._updated_at) / self._slowdown
        self._update_schedule(now)

    def pop_request(self) -> T:
        """Remove and return the request that finishes at `next_finish_time`."""
        self._served_s, _, request = heapq.heappop(self._heap)
        self._update_schedule(self.next_finish_time)
        return request

    def pop_queued_requests(self) -> list[T]:
        """Remove and return the requests whose service has not started."""
        return [self._queue.popleft()[0] for _ in range(len(self._queue))]

    def _update_schedule(self, now: float) -> None:
        heap = self._heap
        if self._queue and len(heap) < self._load.concurrency:
            request, service_s = self._queue.popleft()
            heapq.heappush(heap, (self._served_s + service_s, next(self._insertion_numbers), request))
        self._updated_at = now
        self._slowdown = max(1, len(heap) / self._load.request_count) ** self._slowdown_exponent
        self.next_finish_time = now + (heap[0][0] - self._served_s) * self._slowdown if heap else math.inf

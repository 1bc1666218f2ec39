"""A simulated server with a fixed number of slots and heavy-tailed latency, for throughput benchmarks."""

import math
import time
from random import Random

from .server import SimulatedServer

_MAX_LATENCY_FACTOR = 20  # times the median
_RESPONSE_CHARS = 1500
_FILLER_TEXT = "We take the given amounts one at a time, and combine them as the problem says. " * 20
_WRONG_ANSWER = "\nThe answer is -987654."


class PacedServer(SimulatedServer):
    """Each request occupies a slot for a log-normal time (σ = 1), whatever its `n`. Responses are unique and wrong."""

    def __init__(self, median_s: float, slots: int = 256) -> None:
        super().__init__(self._generate_response, latency=self._sample_latency, slots=slots)
        self.slots = slots
        self.median_s = median_s
        self.slot_intervals: list[tuple[float, float]] = []  # each request's start time and duration in seconds
        self._rng = Random(0)

    @property
    def max_requests_per_s(self) -> float:
        """The request rate when every slot is busy."""
        return self.slots / (self.median_s * math.exp(0.5))

    @property
    def active_period(self) -> tuple[float, float]:
        """The times of the first request and the last response."""
        return self.slot_intervals[0][0], max(started_at + duration_s for started_at, duration_s in self.slot_intervals)

    def compute_utilisation(self, start: float, end: float) -> float:
        """Return the fraction of slot time in use between `start` and `end`.

        Only the sampled latencies count, so the server's own overhead does not inflate the result.
        """
        busy_s = sum(
            max(0, min(end, started_at + duration_s) - max(start, started_at))
            for started_at, duration_s in self.slot_intervals
        )
        return busy_s / (self.slots * (end - start))

    def _generate_response(self, messages: list[dict[str, str]], seed: int, index: int) -> str:
        text = f"Attempt {self.sample_count + index}. {_FILLER_TEXT}"
        return text[: _RESPONSE_CHARS - len(_WRONG_ANSWER)] + _WRONG_ANSWER

    def _sample_latency(self) -> float:
        latency_s = self.median_s * min(_MAX_LATENCY_FACTOR, self._rng.lognormvariate(0, 1))
        self.slot_intervals.append((time.monotonic(), latency_s))
        return latency_s

"""Estimates how many requests are in the pipeline outside the student model, from commits and from consumer lag."""

from collections import deque

_WINDOW_S = 10
_MIN_TOPIC_LATENCY_S = 1.0  # through all topics, from STEER to the sink
_COMMIT_INTERVALS_PER_EVENT = 1.5  # half an interval until the next commit starts, and one for that commit
_MIN_COMMIT_INTERVAL_S = 1.0
_SAME_COMMIT_THRESHOLD_S = 0.5  # one commit is reported in several events
# When another stage is the bottleneck, more requests only lengthen its queue and delay the feedback to steering.
_MAX_LAG_PER_SLOT = 4
_MAX_LAG_PER_FEED_SLOT = 1  # the feed can serve stored problems instead, and a surplus of new ones only becomes stale
_MAX_LATENCY_S = 12


class ThroughputEstimator:
    """Measures the finished requests per second, rejected ones included, over the last `_WINDOW_S` seconds."""

    def __init__(self, has_trainer: bool = False) -> None:
        self._max_lag_per_slot = _MAX_LAG_PER_FEED_SLOT if has_trainer else _MAX_LAG_PER_SLOT
        self._samples: deque[tuple[float, int]] = deque()  # time, and number of finished requests
        self._lags = deque[int](maxlen=_WINDOW_S)
        self._first_event_at: float | None = None
        self._last_event_at: float | None = None
        self._commit_interval_s = _MIN_COMMIT_INTERVAL_S

    def record_commit(self, now: float, finished_count: int) -> None:
        if self._last_event_at is None:
            self._first_event_at = now
        elif (interval_s := now - self._last_event_at) > _SAME_COMMIT_THRESHOLD_S:
            self._commit_interval_s = min(_WINDOW_S, max(_MIN_COMMIT_INTERVAL_S, interval_s))
        self._last_event_at = now
        self._samples.append((now, finished_count))

    def record_lag(self, transit_lag: int) -> None:
        """Record the total lag of the stages that call no model. Call this about once a second."""
        self._lags.append(transit_lag)

    def estimate_in_transit_count(self, now: float, student_slot_count: int) -> float:
        """Return the requests needed in flight, besides those at the student, to sustain the recent throughput.

        The lag counts the requests that are really in transit. It is far above the minimum on a busy worker, and when
        many requests are rejected, since those make the round trip without reaching the student.
        """
        while self._samples and self._samples[0][0] < now - _WINDOW_S:
            self._samples.popleft()
        if self._first_event_at is None:
            return 0
        window_s = min(_WINDOW_S, now - self._first_event_at + self._commit_interval_s)
        requests_per_s = sum(finished_count for _, finished_count in self._samples) / window_s
        min_count = requests_per_s * (_MIN_TOPIC_LATENCY_S + _COMMIT_INTERVALS_PER_EVENT * self._commit_interval_s)
        # Requests are sent once per commit, so the student also needs a queue that lasts until the next one.
        # The peak lag is used, because the commits and the requests that follow them come in bursts.
        measured_count = max(self._lags, default=0) + requests_per_s * self._commit_interval_s
        max_count = min(self._max_lag_per_slot * student_slot_count, requests_per_s * _MAX_LATENCY_S)
        return max(min_count, min(measured_count, max_count))

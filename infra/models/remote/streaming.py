"""Decides which requests to stream.

A stream shows that a request is making progress, but one event per token costs far more CPU than one response.
"""

from typing import Any

_MIN_UNSTREAMED_TIMEOUT_S = 120  # a long completion is unlikely to finish within a shorter timeout
_SLOW_TIMEOUT_FRACTION = 0.25
_MIN_IDLE_TIMEOUT_S = 20
_INITIAL_STREAM_COUNT = 2
_MAX_STREAM_INTERVAL = 512
_MIN_TOKENS_PER_S = 1  # `stream_interval` tokens must arrive within the timeout


class StreamingPolicy:
    """Streams one server's requests unless they finish well within `timeout_s`."""

    def __init__(self, timeout_s: float, is_hosted: bool) -> None:
        self.supports_stream_interval = False  # vLLM can send several tokens in one event
        self._timeout_s = timeout_s
        # The gateway of a hosted API closes a connection that is idle for a few minutes.
        self._streams_all = is_hosted or timeout_s < _MIN_UNSTREAMED_TIMEOUT_S
        self._request_count = 0

    def build_stream_fields(self) -> dict[str, Any]:
        """Return the streaming fields of the next request, which are empty if it is not to be streamed."""
        self._request_count += 1
        # The first requests show that the server is running until the duration of a request is known.
        if not self._streams_all and self._request_count > _INITIAL_STREAM_COUNT:
            return {}
        fields: dict[str, Any] = {"stream": True, "stream_options": {"include_usage": True}}
        if self.supports_stream_interval:
            fields["stream_interval"] = max(1, min(_MAX_STREAM_INTERVAL, int(self._timeout_s * _MIN_TOKENS_PER_S)))
        return fields

    def record_rejection(self) -> None:
        """Do not count a request that the server refused as one of the first requests."""
        self._request_count -= 1

    def record_request(self, duration_s: float, was_interrupted: bool) -> None:
        """Stream all later requests if this one was slow, or was interrupted as by a gateway's idle timeout."""
        is_slow = duration_s > _SLOW_TIMEOUT_FRACTION * self._timeout_s
        self._streams_all |= is_slow or (was_interrupted and duration_s > _MIN_IDLE_TIMEOUT_S)

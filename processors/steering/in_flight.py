"""The requests, seeds and retests that have no outcome yet."""

from collections import deque

from ...schemas.problem import Engine

_LOST_REQUEST_CHECK_COUNT = 4


class InFlightRequests[T]:
    """Maps each origin in flight to the work that it came from, or to None if no work needs its outcome."""

    def __init__(self) -> None:
        self._work_by_origin: dict[Engine, dict[str, T | None]] = {engine: {} for engine in Engine}
        self._lost_request_checks: deque[tuple[set[str], int]] = deque(maxlen=_LOST_REQUEST_CHECK_COUNT)

    def __contains__(self, origin: str) -> bool:
        return any(origin in origins for origins in self._work_by_origin.values())

    def count_requests(self, engine: Engine) -> int:
        return len(self._work_by_origin[engine])

    def add_request(self, engine: Engine, origin: str, work: T | None) -> None:
        self._work_by_origin[engine][origin] = work

    def pop_work(self, origin: str) -> T | None:
        by_engine = self._work_by_origin
        return by_engine[Engine.MODEL].pop(origin, None) or by_engine[Engine.EXACT].pop(origin, None)

    def clear_work(self) -> None:
        """Keep counting the requests, but forget their work."""
        self._work_by_origin = {engine: dict.fromkeys(origins) for engine, origins in self._work_by_origin.items()}

    def find_lost_origins(self, total_lag: int) -> list[str]:
        """Return the origins of requests that became dead letters. Call this about once a second.

        Each request in flight has one pending event, and `total_lag` counts those events. If old requests outnumber
        them in several consecutive checks, the oldest requests have ended without a `CommitEvent`.
        """
        checks = self._lost_request_checks
        origins = [origin for engine_origins in self._work_by_origin.values() for origin in engine_origins]
        checks.append((set(origins), total_lag))
        if len(checks) < _LOST_REQUEST_CHECK_COUNT:
            return []
        origins_at_first_check, _ = checks[0]
        old_origins = [origin for origin in origins if origin in origins_at_first_check]
        return old_origins[: max(0, len(old_origins) - max(lag for _, lag in checks))]

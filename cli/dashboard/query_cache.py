"""A stale-while-revalidate cache for one slow lake query."""

import threading
import time
from collections.abc import Callable, Sequence

from ...infra.lake import Lake
from ...schemas.errors import ServiceUnavailableError, UserError

# The minimum delay after a refresh, as a multiple of the refresh's duration. It bounds the dashboard's CPU usage.
_COOLDOWN_FACTOR = 5
_MAX_IDLE_S = 4  # an open page polls every 2 s, so a longer gap after the cooldown means that none was open
_REFRESH_TIMEOUT_S = 1


class CachedQuery[T]:
    """The cached result of `run_query`.

    A refresh runs in a background thread, only when the result is requested and one of `table_names` has changed.
    """

    def __init__(self, lake: Lake, table_names: Sequence[str], run_query: Callable[[], T]) -> None:
        self._lake = lake
        self._table_names = table_names
        self._run_query = run_query
        self._refresh_lock = threading.Lock()
        self._is_current = threading.Event()
        self._versions: list[int] = []
        self._result: T | None = None
        self._next_refresh_at = 0.0
        self._error_message: str | None = None

    def get_result(self) -> T | None:
        """Return the cached result, or raise `ServiceUnavailableError` if the last refresh failed.

        A result that was not requested for `_MAX_IDLE_S` has expired. The call then blocks for up to
        `_REFRESH_TIMEOUT_S`, and returns None if the refresh takes longer.
        """
        self.start_refresh()
        if not self._is_current.wait(_REFRESH_TIMEOUT_S):
            return None
        if self._error_message:
            raise ServiceUnavailableError(self._error_message)
        return self._result

    def start_refresh(self) -> None:
        """Start a refresh, unless one is running or the cooldown of the last one has not ended."""
        idle_s = time.monotonic() - self._next_refresh_at
        if idle_s >= 0 and self._refresh_lock.acquire(blocking=False):
            if idle_s > _MAX_IDLE_S:
                self._is_current.clear()
            threading.Thread(target=self._refresh_result, name="query-cache", daemon=True).start()

    def _refresh_result(self) -> None:
        started_at = time.monotonic()
        try:
            if (versions := [self._lake.get_version(name) for name in self._table_names]) != self._versions:
                self._result, self._versions = self._run_query(), versions
            self._error_message = None
        except (ServiceUnavailableError, UserError) as error:
            self._error_message = str(error)
        finally:
            self._next_refresh_at = time.monotonic() + _COOLDOWN_FACTOR * (time.monotonic() - started_at)
            self._is_current.set()
            self._refresh_lock.release()

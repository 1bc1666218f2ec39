"""Finds the stored problems that the student must attempt again."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator

from ...infra.lake import Lake
from ...infra.lake.queries.pass_rates import PassRateIndex
from ...infra.lake.queries.retests import find_due_retests, read_retests
from ...infra.lake.queries.students import StudentHistory
from ...schemas.checkpoint_labels import build_checkpoint_label
from ...schemas.events import Candidate
from ...schemas.settings import Settings
from ..runtime.worker_state import WorkerState

_VALIDATION_QUERY_DELAYS_S = (0, 30, 600)
_RESCAN_DELAY_S = 1
_MAX_RECENT_RETESTS = 10_000


class RetestQueue:
    """The problems that are due for a retest, read from the lake one page at a time.

    Unmeasured problems, which lack a pass rate that the run needs, have priority over the validation problems that
    the active checkpoint has not attempted. The latter are queried several times, since each worker uses the previous
    checkpoint until it has switched.
    """

    def __init__(self, settings: Settings, lake: Lake, state: WorkerState, is_in_flight: Callable[[str], bool]) -> None:
        self._settings = settings
        self._lake = lake
        self._state = state
        self._is_in_flight = is_in_flight  # takes an origin
        self._checkpoint: str | None = None
        self._query_delays_s: deque[float] = deque()
        self._idle_since = 0.0
        self._pages: Iterator[list[Candidate]] | None = None
        self._due_retests: deque[Candidate] = deque()
        self._recent_origins = deque[str](maxlen=_MAX_RECENT_RETESTS)
        self._is_measuring = False  # whether `_pages` holds unmeasured problems
        self._unmeasured_count_at_scan = 0

    @property
    def has_work(self) -> bool:
        return self._checkpoint != self._state.checkpoint or self._has_results() or self._needs_scan()

    async def take_retests(self, max_count: int) -> list[Candidate]:
        """Remove and return up to `max_count` retests."""
        if self._checkpoint != self._state.checkpoint:
            self._reset_for_checkpoint()
        self._start_next_query()
        if self._pages is not None and len(self._due_retests) < max_count:
            page = await asyncio.to_thread(next, self._pages, None)
            if page is None:
                self._pages = None
            else:
                self._due_retests.extend(retest for retest in page if not self._is_in_flight(retest.problem.origin))
        retests = [self._due_retests.popleft() for _ in range(min(max_count, len(self._due_retests)))]
        self._recent_origins.extend(retest.problem.origin for retest in retests)
        return retests

    async def take_unmeasured(self, max_count: int) -> list[Candidate]:
        """Call `take_retests` only if the due retests measure missing pass rates. Otherwise return no retests."""
        return await self.take_retests(max_count) if self._is_measuring and self._has_results() else []

    def _reset_for_checkpoint(self) -> None:
        self._checkpoint = self._state.checkpoint
        # With a trainer, no stage consumes `ranked`, so a retest would stay in flight and use capacity indefinitely.
        self._query_delays_s = deque(() if self._settings.has_trainer else _VALIDATION_QUERY_DELAYS_S)
        self._pages = None
        self._unmeasured_count_at_scan = 0
        self._due_retests.clear()

    def _start_next_query(self) -> None:
        """Start a query if the previous one has no results left and the next one is due."""
        idle_s = time.monotonic() - self._idle_since
        if self._has_results():
            self._idle_since = time.monotonic()
        elif self._needs_scan():
            # A scan would find an in-flight retest again, and that retest could be committed before its page is read.
            if idle_s >= _RESCAN_DELAY_S and not any(map(self._is_in_flight, self._recent_origins)):
                self._pages, self._is_measuring = self._read_unmeasured(), True
                self._unmeasured_count_at_scan = self._state.statistics.unmeasured
        elif self._checkpoint and self._query_delays_s and idle_s >= self._query_delays_s[0]:
            self._pages, self._is_measuring = find_due_retests(self._lake, self._build_label(self._checkpoint)), False
            self._query_delays_s.popleft()

    def _has_results(self) -> bool:
        return self._pages is not None or bool(self._due_retests)

    def _needs_scan(self) -> bool:
        """Return True until the unmeasured count stops changing.

        One scan is not enough: an earlier run's attempts can be committed late, and a retest can be lost.
        """
        return self._state.statistics.unmeasured not in (0, self._unmeasured_count_at_scan)

    def _read_unmeasured(self) -> Iterator[list[Candidate]]:
        lake, settings = self._lake, self._settings
        index = PassRateIndex(lake, settings.order, settings.required_attempts)
        problem_ids = index.list_unmeasured(only_in_order=not settings.measure)
        checkpoint_id = self._checkpoint or StudentHistory(lake).get_student().model
        yield from read_retests(lake, problem_ids, checkpoint_id and self._build_label(checkpoint_id))

    def _build_label(self, checkpoint_id: str) -> str:
        return build_checkpoint_label(checkpoint_id, self._settings.prompt)

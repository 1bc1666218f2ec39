"""The progress display of a run: a live table on a terminal, and a periodic log line otherwise."""

import asyncio
import contextlib
import logging
import time
from collections import Counter, deque
from collections.abc import AsyncIterator
from datetime import timedelta
from typing import NamedTuple

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ...infra.lake import Lake
from ...schemas.errors import ServiceUnavailableError
from ...schemas.settings import Settings
from ...schemas.statistics import PipelineStatistics
from ...streams.runtime.worker import Worker
from ...streams.topology import SEED_READER
from .student_warning import MIN_TRIVIAL_PROBLEM_COUNT, describe_failing_student

_REFRESH_INTERVAL_S = 0.5
_LOG_INTERVAL_S = 10
_ESTIMATE_WINDOW_S = 120
_STUDENT_CHECK_GROWTH = 1.5  # the student is checked each time that the rows of this run grow by this factor
_WARM_UP_ROWS = 100  # the first rows are slow, because seeds are diagnosed first and batches are small

log = logging.getLogger(__name__)


class _ProgressSample(NamedTuple):
    timestamp: float
    row_count: int
    token_count: int


class _ProgressFormatter:
    """Formats the progress line. It extrapolates the remaining time and tokens from a sliding window."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._samples = deque[_ProgressSample]()

    def format_progress(self, statistics: PipelineStatistics) -> str:
        row_limit = self._settings.rows
        rows_text = f"{statistics.matching:,}" + (f" of {row_limit:,}" if row_limit else "") + " rows"
        if statistics.generated_count != statistics.matching:
            rows_text += f" ({statistics.generated_count:,} in total)"
        fields = [
            f"{statistics.unmeasured:,} to measure" if self._settings.measure else rows_text,
            f"{statistics.seed_count:,} seeds",
            f"{statistics.routes.get('up', 0):,} up, {statistics.routes.get('down', 0):,} down",
            f"{sum(statistics.rejected.values()):,} rejected",
            f"{statistics.tokens:,} tokens" + (f", cost {statistics.cost:,.2f}" if statistics.cost else ""),
        ]
        if statistics.truncated:
            fields.append(f"{statistics.truncated_share:.0%} truncated")
        if estimate := self._estimate_remaining_work(statistics):
            fields.append(estimate)
        return " | ".join(fields)

    def _estimate_remaining_work(self, statistics: PipelineStatistics) -> str | None:
        row_limit, now = self._settings.rows, time.monotonic()
        if statistics.matching and statistics.generated_count >= min(_WARM_UP_ROWS, (row_limit or 0) / 8):
            self._samples.append(_ProgressSample(now, statistics.matching, statistics.tokens))
        while self._samples and self._samples[0].timestamp < now - _ESTIMATE_WINDOW_S:
            self._samples.popleft()
        if row_limit is None or not self._samples or not self._samples[0].row_count < statistics.matching < row_limit:
            return None
        oldest_sample = self._samples[0]
        remaining_windows = (row_limit - statistics.matching) / (statistics.matching - oldest_sample.row_count)
        remaining_time = timedelta(seconds=round(remaining_windows * (now - oldest_sample.timestamp)))
        remaining_tokens = round(remaining_windows * (statistics.tokens - oldest_sample.token_count))
        return f"about {remaining_time} and {remaining_tokens:,} tokens remaining"


@contextlib.asynccontextmanager
async def show_progress(worker: Worker, lake: Lake) -> AsyncIterator[None]:
    """Report the progress of `worker` on standard error while the context is open."""
    console, formatter = Console(stderr=True), _ProgressFormatter(worker.settings)

    def render_display() -> RenderableType:
        progress_line = Text(formatter.format_progress(worker.state.statistics), style="bold")
        return Group(_build_stage_table(worker), progress_line)

    async def refresh_display() -> None:
        with Live(render_display(), console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
            while True:
                await asyncio.sleep(_REFRESH_INTERVAL_S)
                live.update(render_display(), refresh=True)

    async def log_progress() -> None:
        while True:
            await asyncio.sleep(_LOG_INTERVAL_S)
            event_counts = ", ".join(f"{runner.stage.name} {runner.finished_count:,}" for runner in worker.runners)
            log.info("%s | events: %s", formatter.format_progress(worker.state.statistics), event_counts)

    report_progress = refresh_display if console.is_terminal else log_progress
    async with worker.tasks.run_in_background(report_progress(), _warn_of_failing_student(worker, lake)):
        yield


async def _warn_of_failing_student(worker: Worker, lake: Lake) -> None:
    """Log the warning of `describe_failing_student` as soon as it applies, and again at growing intervals."""

    def count_diagnosed_rows() -> int:
        return sum(worker.state.statistics.routes.values())

    while not worker.has_started():  # the totals of earlier runs are loaded by then
        await asyncio.sleep(_REFRESH_INTERVAL_S)
    initial_count, next_check_count = count_diagnosed_rows(), MIN_TRIVIAL_PROBLEM_COUNT
    while True:
        await asyncio.sleep(_REFRESH_INTERVAL_S)
        if (row_count := count_diagnosed_rows() - initial_count) >= next_check_count:
            next_check_count = row_count * _STUDENT_CHECK_GROWTH
            with contextlib.suppress(ServiceUnavailableError):  # the sink reports an unavailable lake
                if warning := await asyncio.to_thread(describe_failing_student, lake):
                    log.warning("%s", warning)


def _build_stage_table(worker: Worker) -> Table:
    lag_by_stage = Counter[str]()
    for partition in worker.state.backlog:
        lag_by_stage[partition.stage] += partition.lag
    table = Table(box=None, header_style="dim", pad_edge=False)
    table.add_column("stage")
    for heading in ("lag", "working", "done", "dead"):
        table.add_column(heading, justify="right", min_width=8)
    if SEED_READER in lag_by_stage:
        table.add_row(SEED_READER, f"{lag_by_stage[SEED_READER]:,}")
    for runner in worker.runners:
        success_count = runner.finished_count - runner.dead_letter_count
        counts = (lag_by_stage[runner.stage.name], runner.in_flight_count, success_count, runner.dead_letter_count)
        table.add_row(runner.stage.name, *(f"{count:,}" for count in counts))
    return table

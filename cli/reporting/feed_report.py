"""The feed's section of `funicular status`."""

from ...infra.lake.queries.feed_history import FeedHistory, TaskWindow
from .formatting import format_duration, format_quantity, format_table

_TASK_HEADINGS = ("task", "groups", "unequal", "first frontier", "latest frontier")


def format_feed(history: FeedHistory) -> list[str]:
    """Return the totals, the newest window, and each task's frontier."""
    window = history.windows[-1]
    lines = [
        f"  {format_quantity(history.rollouts, 'rollout')} in {format_quantity(history.groups, 'group')}, "
        f"{history.unequal_share:.0%} with unequal rewards",
        f"  the last {format_quantity(window.groups, 'group')}, up to step {window.step:,}: "
        f"{window.unequal_share:.0%} with unequal rewards",
    ]
    if window.median_age_s is not None:
        lines.append(
            f"  age when served: median {format_duration(window.median_age_s)}, "
            f"90th percentile {format_duration(window.p90_age_s)}"
        )
    rows = [_format_task_cells(name, windows) for name, windows in history.tasks.items()]
    return [*lines, *format_table(_TASK_HEADINGS, rows, text_column_count=1)] if rows else lines


def _format_task_cells(name: str, windows: list[TaskWindow]) -> tuple[str, ...]:
    group_count = sum(window.groups for window in windows)
    unequal_share = sum(window.groups * window.unequal_share for window in windows) / group_count
    frontiers = [f"{window.frontier:.1f}" for window in windows if window.frontier is not None] or [""]
    return name, f"{group_count:,}", f"{unequal_share:.0%}", frontiers[0], frontiers[-1]

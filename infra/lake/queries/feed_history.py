"""The history of a trainer's groups of rollouts, for `funicular status` and the dashboard."""

import math
from datetime import datetime

import msgspec
from msgspec import Struct

from ..client import Lake

_MIN_WINDOW_GROUP_COUNT = 128

# Steps can repeat after a trainer resumes, so the windows follow the order in which the groups were stored.
_WINDOWED_GROUPS_SQL = """(
SELECT problem_id, step, created_at, attempts, pass_rate, age_s, pass_rate * (1 - pass_rate) AS variance,
       ntile({}) OVER (ORDER BY created_at, step, id) AS window_number
FROM diagnoses WHERE step IS NOT NULL) g"""
_WINDOWS_SQL = """
SELECT max(step) AS step, max(created_at) AS at, count(*) AS groups, sum(attempts) AS rollouts,
       avg(CASE WHEN variance > 0 THEN 1.0 ELSE 0.0 END) AS unequal_share, avg(pass_rate) AS mean_reward,
       approx_median(age_s) AS median_age_s, approx_percentile_cont(age_s, 0.9) AS p90_age_s
FROM {} GROUP BY window_number ORDER BY window_number"""
_TASK_WINDOWS_SQL = """
SELECT p.task, max(step) AS step, max(g.created_at) AS at, count(*) AS groups,
       avg(CASE WHEN variance > 0 THEN 1.0 ELSE 0.0 END) AS unequal_share, avg(g.pass_rate) AS mean_reward,
       avg(p.complexity) AS mean_complexity, sum(variance * p.complexity) / nullif(sum(variance), 0) AS frontier
FROM {} JOIN problems p ON p.id = g.problem_id
WHERE p.task IS NOT NULL AND p.complexity IS NOT NULL AND p.hint_fraction IS NULL AND p.component_ids IS NULL
GROUP BY p.task, window_number ORDER BY p.task, window_number"""


class GroupWindow(Struct, frozen=True, kw_only=True):
    """Consecutive groups. The field names are keys of `funicular status --json`."""

    step: int  # the highest in the window
    at: datetime  # when its last group was stored
    groups: int
    unequal_share: float  # of the groups, those with both a pass and a failure
    mean_reward: float | None


class FeedWindow(GroupWindow, frozen=True, kw_only=True):
    rollouts: int
    median_age_s: float | None  # of `diagnoses.age_s`
    p90_age_s: float | None


class TaskWindow(GroupWindow, frozen=True, kw_only=True):
    """The groups of one task in a window, without hints and compositions."""

    mean_complexity: float
    frontier: float | None  # the mean complexity, weighted by the variance of the rewards; None if they are all equal


class FeedHistory(Struct, frozen=True, kw_only=True):
    groups: int
    rollouts: int
    unequal_share: float
    windows: list[FeedWindow]  # oldest first
    tasks: dict[str, list[TaskWindow]]


def read_feed_history(lake: Lake, max_window_count: int = 40) -> FeedHistory | None:
    """Return the trainer's groups in windows of equal size, or None if there are none."""
    (group_count,) = lake.run_query("SELECT count(step) AS n FROM diagnoses", "diagnoses")["n"].to_pylist()
    if not group_count:
        return None
    source = _WINDOWED_GROUPS_SQL.format(max(1, min(max_window_count, group_count // _MIN_WINDOW_GROUP_COUNT)))
    windows = msgspec.convert(lake.run_query(_WINDOWS_SQL.format(source), "diagnoses").to_pylist(), list[FeedWindow])
    tasks: dict[str, list[TaskWindow]] = {}
    for row in lake.run_query(_TASK_WINDOWS_SQL.format(source), "diagnoses", "problems").to_pylist():
        tasks.setdefault(row["task"], []).append(msgspec.convert(row, TaskWindow))
    group_count = sum(window.groups for window in windows)  # a commit may have followed the first query
    return FeedHistory(
        groups=group_count,
        rollouts=sum(window.rollouts for window in windows),
        unequal_share=math.fsum(window.unequal_share * window.groups for window in windows) / group_count,
        windows=windows,
        tasks=tasks,
    )

"""Aggregate queries for the dashboard's overview and for `funicular status`."""

from collections.abc import Iterable
from typing import Any

from ..client import Lake
from ..sql import build_in_condition, quote_literal


def count_rejections(lake: Lake) -> list[dict[str, Any]]:
    """Return `stage`, `reason` and `rows` for each group of `rejects`, largest first."""
    sql = "SELECT stage, reason, count(*) AS rows FROM rejects GROUP BY 1, 2 ORDER BY 3 DESC, 2"
    return lake.run_query(sql, "rejects").to_pylist()


def read_recent_checkpoints(lake: Lake, limit: int) -> tuple[list[str], str]:
    """Return the last `limit` checkpoints in order of first use, and the checkpoint of the newest problem or "".

    Problems that the feed stored without an attempt are ignored.
    """
    sql = f"""
    SELECT checkpoint, min(created_at) AS first, max(created_at) AS last FROM problems WHERE attempts > 0
    GROUP BY 1 ORDER BY last DESC LIMIT {limit}"""
    rows = lake.run_query(sql, "problems").to_pylist()
    # One commit can be the first of several checkpoints. Comparing lengths puts "step-9" before "step-10".
    ordered_rows = sorted(rows, key=lambda row: (row["first"], len(row["checkpoint"]), row["checkpoint"]))
    checkpoints = [row["checkpoint"] for row in ordered_rows]
    return checkpoints, rows[0]["checkpoint"] if rows else ""


def read_first_diagnoses(lake: Lake, checkpoints: Iterable[str], limit: int) -> list[dict[str, Any]]:
    """Return the first diagnosis of the newest `limit` problems per checkpoint and subject, oldest first.

    `problems` stores that diagnosis in its own columns. Problems without a difficulty or a pass rate are omitted.
    """
    sql = f"""
    SELECT * FROM (
        SELECT id, subject, skills, difficulty, route, pass_rate, attempts, checkpoint, pool,
               row_number() OVER (PARTITION BY checkpoint, subject ORDER BY created_at DESC, id) AS recency_rank
        FROM problems
        WHERE pass_rate IS NOT NULL AND difficulty IS NOT NULL AND {build_in_condition("checkpoint", checkpoints)}
    ) WHERE recency_rank <= {limit} ORDER BY recency_rank DESC, subject"""
    return lake.run_query(sql, "problems").to_pylist()


def read_difficulty_histogram(lake: Lake, checkpoint: str, bins_per_decade: int) -> list[dict[str, Any]]:
    """Count the problems of `checkpoint` by `subject`, `route` and `bin`, which is logarithmic in difficulty."""
    sql = f"""
    SELECT subject, route, CAST(floor(log10(least(difficulty, 9.9)) * {bins_per_decade} + 1e-9) AS INT) AS bin,
           count(*) AS rows
    FROM problems WHERE checkpoint = {quote_literal(checkpoint)} AND difficulty > 0 GROUP BY 1, 2, 3"""
    return lake.run_query(sql, "problems").to_pylist()

"""Queries from which the steer stage rebuilds its candidate parents."""

from collections import defaultdict
from typing import Any

import msgspec

from ....schemas.outcomes import Attempt, Diagnosis, Verdict
from ....schemas.problem import Engine, Problem
from ..client import Lake
from ..sql import quote_literal

type RewriteHistory = dict[tuple[str, Engine], tuple[int, int]]  # (agent, engine) -> (children, failed requests)

# Selects the newest diagnosis of each problem. The placeholder takes an optional WHERE clause on `diagnoses`.
NEWEST_DIAGNOSES_SQL = """
SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY problem_id ORDER BY created_at DESC) AS age FROM diagnoses {})
WHERE age = 1"""
# A reject that ends a hardening chain counts as this many failures. That exceeds every agent's failure limit, so the
# parent is not rewritten again by the same agent and engine.
_TASK_SEEDS_SQL = "SELECT id FROM problems WHERE task IS NOT NULL AND depth = 0 ORDER BY id LIMIT 2000"
_CHAIN_END_FAILURE_COUNT = 1000
_MAX_FAILED_ATTEMPT_TOKENS = 100_000_000  # long replies would otherwise make a restart read gigabytes


class ParentSample:
    """Queries on up to `size` problems: the newest, or a pseudo-random sample if `salt` is given.

    The seeds of procedural tasks are added, so that no task is lost when the lake has more than `size` rows.
    """

    def __init__(self, lake: Lake, size: int, salt: str | None = None) -> None:
        self._lake = lake
        sort_key = "created_at DESC, id" if salt is None else f"md5(id || {quote_literal(salt)})"
        self._ids_subquery = f"""(
            SELECT id FROM (SELECT id FROM problems ORDER BY {sort_key} LIMIT {size})
            UNION SELECT id FROM ({_TASK_SEEDS_SQL})
        )"""

    def read_diagnosed_problems(self) -> list[tuple[Problem, Diagnosis]]:
        """Return each problem, without its reasoning, and its newest diagnosis, ordered by that diagnosis's time."""
        return [(problem, msgspec.convert(row, Diagnosis)) for problem, row in self.read_diagnosis_rows()]

    def read_diagnosis_rows(self) -> list[tuple[Problem, dict[str, Any]]]:
        """Return the same as `read_diagnosed_problems`, with all columns of each diagnosis."""
        sql = f"SELECT * EXCLUDE (reasoning) FROM problems WHERE id IN {self._ids_subquery}"
        rows = self._lake.run_query(sql, "problems").to_pylist()
        problems_by_id = {problem.id: problem for problem in msgspec.convert(rows, list[Problem])}
        sql = NEWEST_DIAGNOSES_SQL.format(f"WHERE problem_id IN {self._ids_subquery}") + " ORDER BY created_at"
        return [
            (problems_by_id[row["problem_id"]], row)
            for row in self._lake.run_query(sql, "problems", "diagnoses").to_pylist()
            if row["problem_id"] in problems_by_id
        ]

    def read_histories(self) -> dict[str, RewriteHistory]:
        """Return the rewrite history of each problem, by problem id."""
        sql = f"""
        SELECT parent_id, agent, engine, sum(children) AS children, sum(failures) AS failures FROM (
            SELECT parent_id, agent, engine, 1 AS children, 0 AS failures FROM problems UNION ALL
            SELECT parent_id, agent, engine, 0, CASE WHEN chain_end IS NULL THEN 1 ELSE {_CHAIN_END_FAILURE_COUNT} END
            FROM rejects
        ) WHERE parent_id IN {self._ids_subquery} GROUP BY 1, 2, 3"""
        histories: dict[str, RewriteHistory] = defaultdict(dict)
        for row in self._lake.run_query(sql, "problems", "rejects").to_pylist():
            histories[row["parent_id"]][row["agent"], row["engine"]] = row["children"], row["failures"]
        return histories

    def read_failed_attempts(self, max_chars: int) -> dict[str, list[Attempt]]:
        """Return the newest `wrong` attempts by problem id, shortest first, each cut to its last `max_chars`."""
        source = f"attempts WHERE verdict = '{Verdict.WRONG}' AND problem_id IN {self._ids_subquery}"
        start_sql = f"""
        SELECT min(created_at) AS start FROM (
            SELECT created_at, sum(sum(tokens)) OVER (ORDER BY created_at DESC) AS total FROM {source} GROUP BY 1
        ) WHERE total <= {_MAX_FAILED_ATTEMPT_TOKENS}"""
        (start,) = self._lake.run_query(start_sql, "problems", "attempts")["start"].to_pylist()
        if start is None:
            return {}
        sql = f"""
        SELECT problem_id, verdict, truncated, right(response, {max_chars}) AS response
        FROM {source} AND created_at >= {quote_literal(start.isoformat())} ORDER BY tokens"""
        attempts_by_problem = defaultdict(list)
        for row in self._lake.run_query(sql, "problems", "attempts").to_pylist():
            attempts_by_problem[row["problem_id"]].append(msgspec.convert(row, Attempt))
        return attempts_by_problem

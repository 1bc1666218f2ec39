"""Queries on the student's newest results, from which a misconfigured student is detected."""

from typing import NamedTuple

from ..client import Lake
from ..sql import quote_literal


class ProblemResult(NamedTuple):
    id: str
    difficulty: float | None
    pass_rate: float
    checkpoint: str


def read_recent_results(lake: Lake, limit: int) -> list[ProblemResult]:
    """Return the graded results among the newest `limit` problems, for the checkpoint of the newest one."""
    sql = f"""
    SELECT id, difficulty, pass_rate, checkpoint FROM problems WHERE pass_rate IS NOT NULL
    ORDER BY created_at DESC, id LIMIT {limit}"""
    results = [ProblemResult(**row) for row in lake.run_query(sql, "problems").to_pylist()]
    return [result for result in results if result.checkpoint == results[0].checkpoint]


def read_wrong_response(lake: Lake, result: ProblemResult) -> str | None:
    """Return one response that failed the problem of `result`, or None if there is none."""
    sql = f"""
    SELECT response FROM attempts
    WHERE problem_id = {quote_literal(result.id)} AND checkpoint = {quote_literal(result.checkpoint)}
        AND verdict = 'wrong'
    LIMIT 1"""
    return next(iter(lake.run_query(sql, "attempts")["response"].to_pylist()), None)

"""Search and lookup of individual problems, with their families, attempts and diagnoses."""

import re
from collections.abc import Collection
from typing import Annotated, Any

import pyarrow as pa
from msgspec import Meta

from ....schemas.problem import Engine, Evidence, Route, Subject
from ....schemas.tables import AttemptRow, DiagnosisRow, ProblemRow
from ..client import Lake
from ..sql import build_in_condition, quote_literal
from .pagination import Page, PageQuery, read_page

_EXCERPT_LENGTH = 400
_ID_PREFIX_PATTERN = re.compile("[0-9a-f]{6,32}")  # a shorter number would match ids by chance
_SUMMARY_COLUMNS = (
    f"id, left(statement, {_EXCERPT_LENGTH}) AS statement, domain, subject, level, agent, evidence, route, pass_rate"
)


class SearchQuery(PageQuery, frozen=True, kw_only=True):
    """The filters of the problem list."""

    text: Annotated[str, Meta(max_length=200)] = ""  # a phrase, or the start of an id
    subject: Subject | None = None
    level: Annotated[int, Meta(ge=1, le=10)] | None = None
    agent: Annotated[str, Meta(max_length=200)] | None = None
    engine: Engine | None = None
    evidence: Evidence | None = None
    route: Route | None = None
    task: Annotated[str, Meta(max_length=200)] | None = None


def read_problem_page(lake: Lake, query: SearchQuery, statement_pattern: str) -> Page:
    """Return a page of matches with truncated statements. `statement_pattern` is the regex for `query.text`."""
    conditions = query.build_equalities("subject", "agent", "engine", "evidence", "route", "task")
    if query.level:
        conditions.append(f"level = {query.level}")
    if statement_pattern:
        alternatives = [f"regexp_like(statement, {quote_literal(statement_pattern)})"]
        if _ID_PREFIX_PATTERN.fullmatch(id_prefix := query.text.strip().lower()):
            alternatives.append(f"starts_with(id, {quote_literal(id_prefix)})")
        conditions.append(f"({' OR '.join(alternatives)})")
    return read_page(lake, "problems", f"{_SUMMARY_COLUMNS}, ancestors, dependency_ids", conditions, query)


def read_summaries(lake: Lake, problem_ids: Collection[str]) -> dict[str, dict[str, Any]]:
    """Return the stored problems among `problem_ids` by id, with truncated statements."""
    sql = f"SELECT {_SUMMARY_COLUMNS} FROM problems WHERE {build_in_condition('id', problem_ids)}"
    return {row["id"]: row for row in lake.run_query(sql, "problems").to_pylist()} if problem_ids else {}


def read_family_summaries(lake: Lake, root_id: str) -> pa.Table:
    """Return all problems with `root_id`, with truncated statements."""
    sql = f"SELECT {_SUMMARY_COLUMNS}, parent_id, depth FROM problems WHERE root_id = {quote_literal(root_id)}"
    return lake.run_query(sql, "problems")


def read_problem(lake: Lake, problem_id: str) -> ProblemRow | None:
    return next(lake.read_rows("problems", f"id = {quote_literal(problem_id)}"), None)


def is_quarantined(lake: Lake, problem_id: str) -> bool:
    return len(lake.read_arrow("quarantine", ["id"], f"id = {quote_literal(problem_id)}")) > 0


def read_attempts(lake: Lake, problem_id: str) -> list[AttemptRow]:
    """Return the attempts at a problem, newest first."""
    rows = lake.read_rows("attempts", f"problem_id = {quote_literal(problem_id)}")
    return sorted(rows, key=lambda row: (row.created_at, row.id), reverse=True)


def read_diagnoses(lake: Lake, problem_id: str) -> list[DiagnosisRow]:
    """Return the diagnoses of a problem, newest first."""
    rows = lake.read_rows("diagnoses", f"problem_id = {quote_literal(problem_id)}")
    return sorted(rows, key=lambda row: row.created_at, reverse=True)


def find_newest_id_per_agent(lake: Lake) -> list[str]:
    """Return the id of the newest generated problem of each agent."""
    sql = "SELECT first_value(id ORDER BY created_at DESC) AS id FROM problems WHERE depth > 0 GROUP BY agent"
    return lake.run_query(sql, "problems")["id"].to_pylist()

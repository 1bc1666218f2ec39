"""The data of the problem list and the problem page. Functions with a `lake` parameter do blocking I/O.

`rejected_ids` contains the ids of the problems that were rejected in review. These problems and their descendants are
filtered from every result, because their rows are deleted asynchronously.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from msgspec.structs import asdict, replace

from ...infra.lake import Lake
from ...infra.lake.queries.pagination import Page
from ...infra.lake.queries.problems import (
    SearchQuery,
    read_attempts,
    read_diagnoses,
    read_problem,
    read_problem_page,
    read_summaries,
)
from ...processors.text.derived_statements import split_hint
from ...schemas.problem import Domain, Problem
from ...schemas.tables import AttemptRow, ProblemRow, ReviewRow
from .search_pattern import build_search_pattern
from .typesetting import Segment, typeset_answer, typeset_text

_MAX_ATTEMPTS = 24
_MAX_DIAGNOSES = 12  # each of a trainer's groups is one
_MAX_RESPONSE_LENGTH = 20_000


class ProblemNotFoundError(LookupError):
    """The requested problem does not exist or is withdrawn. The server responds with status 404."""


def search_problems(lake: Lake, query: SearchQuery, rejected_ids: Collection[str]) -> Page:
    """Return one page of matches, newest first."""
    page = read_problem_page(lake, query, build_search_pattern(query.text))
    rows = [
        render_summary(row)
        for row in page.rows
        if not is_withdrawn(row["id"], row["ancestors"] + (row["dependency_ids"] or []), rejected_ids)
    ]
    return replace(page, rows=rows)


def is_withdrawn(problem_id: str, ancestor_ids: Collection[str], rejected_ids: Collection[str]) -> bool:
    return any(member_id in rejected_ids for member_id in (problem_id, *ancestor_ids))


def find_problem(lake: Lake, problem_id: str, rejected_ids: Collection[str]) -> ProblemRow:
    """Return the problem, or raise `ProblemNotFoundError` if it does not exist or is withdrawn."""
    problem = read_problem(lake, problem_id)
    if problem is None or is_withdrawn(problem_id, problem.lineage, rejected_ids):
        raise ProblemNotFoundError("The problem does not exist. It may have been withdrawn in review.")
    return problem


def read_components(lake: Lake, problem: Problem) -> list[dict[str, Any]]:
    """Return the problems that `problem` chains, in order. One that is no longer stored has only its id."""
    component_ids = problem.component_ids or ()
    rows = read_summaries(lake, component_ids)
    return [render_summary(rows[id]) if id in rows else {"id": id} for id in component_ids]


def read_history(lake: Lake, problem_id: str, reviews: Collection[ReviewRow]) -> dict[str, Any]:
    """Return a problem's reviews and newest diagnoses, each with its share of the newest `_MAX_ATTEMPTS` attempts."""
    attempts_by_diagnosis = defaultdict(list)
    for attempt in read_attempts(lake, problem_id)[:_MAX_ATTEMPTS]:
        attempts_by_diagnosis[attempt.diagnosis_id].append(_render_attempt(attempt))
    diagnoses = read_diagnoses(lake, problem_id)
    return {
        "diagnoses": [asdict(row) | {"replies": attempts_by_diagnosis[row.id]} for row in diagnoses[:_MAX_DIAGNOSES]],
        "diagnosis_count": len(diagnoses),
        "reviews": [review for review in reviews if review.problem_id == problem_id],
    }


def render_problem(problem: ProblemRow) -> dict[str, Any]:
    """Return the columns of `problem`, with the statement, hint, answer and solution typeset."""
    statement, hint = split_hint(problem.statement) if problem.hint_fraction else (problem.statement, "")
    return asdict(problem) | {
        "statement": typeset_text(statement),
        "hint": typeset_text(hint),
        "answer": render_answer(problem),
        "solution": typeset_text(problem.solution or ""),
    }


def render_answer(problem: Problem) -> list[Segment]:
    return [Segment("listing", problem.answer)] if problem.domain == Domain.CODE else typeset_answer(problem.answer)


def render_summary(row: dict[str, Any]) -> dict[str, Any]:
    """Return `row` with its statement typeset."""
    return row | {"statement": typeset_text(row["statement"])}


def _render_attempt(attempt: AttemptRow) -> dict[str, Any]:
    text, half_length = attempt.response, _MAX_RESPONSE_LENGTH // 2
    # A long response is truncated in the middle, because the answer is at the end.
    if (omitted_length := len(text) - _MAX_RESPONSE_LENGTH) > 0:
        text = f"{text[:half_length]}\n\n[{omitted_length:,} characters are not shown]\n\n{text[-half_length:]}"
    return asdict(attempt) | {"response": typeset_text(text)}

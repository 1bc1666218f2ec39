"""The data of the pages for rejects, withdrawn problems and dead letters. Functions with a `lake` parameter block."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict, replace

from ...infra.lake import Lake
from ...infra.lake.queries.pagination import Page
from ...infra.lake.queries.problems import is_quarantined, read_problem, read_summaries
from ...infra.lake.queries.rejects import RejectQuery, read_reject_of_problem, read_reject_page
from ...infra.lake.queries.seeds import decode_problem
from ...infra.lake.withdrawal import build_reject_row
from ...schemas.events import DeadLetter, RejectedEvent, RewriteRequest
from ...schemas.outcomes import RejectionReason
from ...schemas.problem import Problem
from ...schemas.tables import ReviewRow, ReviewVerdict
from ...schemas.text import MAX_STATEMENT_CHARS
from ...streams.pending_events import decode_dead_events, get_problem
from .problems import ProblemNotFoundError, render_answer, render_summary
from .typesetting import Segment, typeset_text


def list_rejects(lake: Lake, query: RejectQuery, reviews: Sequence[ReviewRow]) -> Page:
    """Return one page of rejects, newest first."""
    page = read_reject_page(lake, query)
    return replace(page, rows=_render_rejects(lake, page.rows, reviews))


def find_removal(lake: Lake, problem_id: str, reviews: Sequence[ReviewRow]) -> dict[str, Any]:
    """Return the reject that explains why `problem_id` has no page, or raise `ProblemNotFoundError`."""
    if problem := read_problem(lake, problem_id):  # its deletion may be pending
        review = _find_withdrawal_review(problem, reviews)
        reject = review and build_reject_row(problem, review.problem_id == problem_id, review.created_at)
    elif is_quarantined(lake, problem_id):
        raise ProblemNotFoundError("The problem is in quarantine, because it or an ancestor matches a holdout.")
    else:
        reject = read_reject_of_problem(lake, problem_id)
    if reject is None:
        raise ProblemNotFoundError("The lake has no problem with this id.")
    return _render_rejects(lake, [asdict(reject)], reviews)[0]


def render_dead_letter(dead_letter: DeadLetter) -> dict[str, Any]:
    """Return the stage, position, error and time of `dead_letter`, and the problem in its payload, if any."""
    match next(decode_dead_events([dead_letter]), None):
        case None:
            problem, parent_id = None, None
        case RewriteRequest(parent=parent):
            problem, parent_id = None, parent.id
        case RejectedEvent() as event:
            problem, parent_id = event.problem, event.parent_id
        case event:
            problem = get_problem(event)
            parent_id = problem.parent_id
    fields = {name: getattr(dead_letter, name) for name in ("stage", "topic", "partition", "offset", "error", "at")}
    return fields | {"statement": _render_statement(problem), "parent_id": parent_id}


def _render_rejects(lake: Lake, rows: list[dict[str, Any]], reviews: Sequence[ReviewRow]) -> list[dict[str, Any]]:
    parents = read_summaries(lake, {row["parent_id"] for row in rows} - {None})
    rendered_rows = []
    for row in rows:
        problem = decode_problem(row["problem"]) if row["problem"] else None
        parent, is_withdrawn = parents.get(row["parent_id"]), row["reason"] == RejectionReason.WITHDRAWN
        rendered_rows.append(
            {name: row[name] for name in ("id", "stage", "reason", "detail", "agent", "parent_id", "created_at")}
            | {
                "problem_id": problem and problem.id,
                "statement": _render_statement(problem),
                "answer": problem and render_answer(problem),
                "parent": parent and render_summary(parent),
                "review": _find_withdrawal_review(problem, reviews) if problem and is_withdrawn else None,
            }
        )
    return rendered_rows


def _render_statement(problem: Problem | None) -> list[Segment] | None:
    return problem and typeset_text(problem.statement[:MAX_STATEMENT_CHARS])


def _find_withdrawal_review(problem: Problem, reviews: Sequence[ReviewRow]) -> ReviewRow | None:
    """Return the first review that rejected `problem` or a row that it derives from."""
    lineage = set(problem.lineage)
    return next((row for row in reviews if row.verdict == ReviewVerdict.REJECT and row.problem_id in lineage), None)

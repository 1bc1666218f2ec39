"""Queries on `rejects`, for `funicular retry` and the dashboard."""

from typing import Annotated

from msgspec import Meta

from ....schemas.outcomes import RejectionReason
from ....schemas.problem import Problem
from ....schemas.tables import RejectRow
from ..client import Lake
from ..sql import quote_literal
from .pagination import Page, PageQuery, read_page
from .seeds import decode_problem

# The screen stage rejects later duplicates of a problem that it accepted. Those rejects do not change the outcome of
# the original, so that stage's rejects are ignored unless `reason` is `holdout`, a reason that it writes itself.
_LATEST_REJECTS_QUERY = f"""
SELECT r.id, r.problem FROM (
    SELECT *, row_number() OVER (PARTITION BY problem_id ORDER BY created_at DESC) AS recency_rank FROM rejects
    WHERE (stage != 'screen' OR '{{reason}}' = '{RejectionReason.HOLDOUT}')
    AND problem_id IN (SELECT problem_id FROM rejects WHERE reason = '{{reason}}')
) r LEFT ANTI JOIN problems p ON r.problem_id = p.id WHERE recency_rank = 1 AND reason = '{{reason}}' ORDER BY r.id"""


class RejectQuery(PageQuery, frozen=True, kw_only=True):
    """The filters of the reject list."""

    reason: RejectionReason | None = None
    stage: Annotated[str, Meta(max_length=200)] | None = None


def read_reject_page(lake: Lake, query: RejectQuery) -> Page:
    columns = "id, stage, reason, detail, agent, parent_id, problem"
    return read_page(lake, "rejects", columns, query.build_equalities("reason", "stage"), query)


def read_reject_of_problem(lake: Lake, problem_id: str) -> RejectRow | None:
    """Return the newest reject of `problem_id`. One by the screen stage ranks last, as it may be for a later copy."""
    rows = lake.read_rows("rejects", f"problem_id = {quote_literal(problem_id)}")
    return max(rows, key=lambda row: (row.stage != "screen", row.created_at), default=None)


def read_latest_rejects(lake: Lake, reason: RejectionReason) -> list[tuple[str, Problem]]:
    """Return the reject id and the problem for each unstored problem whose latest reject has `reason`."""
    rows = lake.run_query(_LATEST_REJECTS_QUERY.format(reason=reason), "rejects", "problems").to_pylist()
    return [(row["id"], decode_problem(row["problem"])) for row in rows]

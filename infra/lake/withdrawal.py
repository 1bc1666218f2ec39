"""Deletion of the problems that were rejected in review, and of the rows that descend or are composed from them."""

from datetime import UTC, datetime

from ...schemas.events import RejectedEvent
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.tables import ProblemRow, RejectRow, ReviewVerdict
from .client import PROBLEM_TABLES, Lake
from .sql import build_in_condition, build_overlap_condition

_WRITER_NAME = "funicular.withdrawal"


def delete_rejected_problems(lake: Lake) -> set[str]:
    """Move each rejected problem and its descendants to `rejects`, and return all ids ever withdrawn. Idempotent."""
    rejections = lake.read_values("reviews", ["problem_id"], f"verdict = '{ReviewVerdict.REJECT}'")
    rejected_ids = {problem_id for (problem_id,) in rejections}
    if not rejected_ids:
        return set()
    # The table is opened before the reads, so that `append_rows` fails if a concurrent call commits first.
    rejects_table = lake.open_table("rejects")
    recorded_ids = _read_withdrawn_ids(lake)
    rows_to_delete = _find_problems_and_descendants(lake, rejected_ids)
    if rows_to_delete:
        # `rejects` is written first, so a crash can duplicate a row across the tables but cannot lose it.
        now = datetime.now(UTC)
        reject_rows = [
            build_reject_row(row, row.id in rejected_ids, now)
            for row in rows_to_delete.values()
            if row.id not in recorded_ids
        ]
        lake.append_rows(rejects_table, reject_rows, writer=_WRITER_NAME)
        for table_name in PROBLEM_TABLES:
            lake.delete_rows(table_name, build_in_condition("id", rows_to_delete))
    return rejected_ids | recorded_ids | rows_to_delete.keys()


def _read_withdrawn_ids(lake: Lake) -> set[str]:
    # A problem that the screen stage rejected may have the same id as a valid row in another family.
    condition = f"reason = '{RejectionReason.WITHDRAWN}' AND stage != 'screen' AND problem_id IS NOT NULL"
    return {problem_id for (problem_id,) in lake.read_values("rejects", ["problem_id"], condition)}


def _find_problems_and_descendants(lake: Lake, problem_ids: set[str]) -> dict[str, ProblemRow]:
    condition = " OR ".join(
        [build_in_condition(column, problem_ids) for column in ("id", "root_id")]
        + [build_overlap_condition(column, problem_ids) for column in ("ancestors", "dependency_ids")]
    )
    return {row.id: row for table_name in PROBLEM_TABLES for row in lake.read_rows(table_name, condition)}


def build_reject_row(problem: ProblemRow, is_rejected_directly: bool, created_at: datetime) -> RejectRow:
    detail = "rejected in review" if is_rejected_directly else "an ancestor was rejected in review"
    event = RejectedEvent.from_problem(problem, "review", Rejection(RejectionReason.WITHDRAWN, detail))
    return RejectRow.from_event(event, created_at)

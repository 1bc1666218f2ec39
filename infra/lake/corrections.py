"""Deletion of the rows that derive from a superseded seed revision, with their attempts and diagnoses."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime

from ...schemas.events import RejectedEvent
from ...schemas.outcomes import Usage
from ...schemas.revisions import SUPERSEDED_REJECTION, is_superseded
from ...schemas.statistics import aggregate_usage
from ...schemas.tables import RejectRow
from .client import PROBLEM_TABLES, Lake
from .sql import build_in_condition, build_overlap_condition, quote_literal

_WRITER_NAME = "funicular.corrections"


def delete_superseded_rows(lake: Lake, seed_revisions: Mapping[str, int]) -> None:
    """Replace each superseded problem with a row of `rejects` that carries the usage of its diagnoses. Idempotent.

    `seed_revisions` maps the id of each corrected seed to its newest revision.
    """
    if not seed_revisions:
        return
    # The table is opened before the reads, so that `append_rows` fails if a concurrent call commits first.
    rejects_table = lake.open_table("rejects")
    started_at = datetime.now(UTC)
    family_condition = (
        f"{build_in_condition('coalesce(ancestors[1], id)', seed_revisions)}"
        f" OR {build_overlap_condition('dependency_ids', seed_revisions)}"
    )
    superseded_rows = {
        row.id: row
        for table_name in PROBLEM_TABLES
        for row in lake.read_rows(table_name, family_condition)
        if is_superseded(row, seed_revisions)
    }
    if not superseded_rows:
        return

    # The `created_at` filter keeps rows of the new revision, which have the same id and may be committed concurrently.
    dependent_condition = (
        f"{build_in_condition('problem_id', superseded_rows)} AND created_at <= {quote_literal(started_at.isoformat())}"
    )
    usage_by_problem = defaultdict[str, list[Usage]](list)
    for diagnosis in lake.read_rows("diagnoses", dependent_condition):
        usage_by_problem[diagnosis.problem_id] += diagnosis.usage
    recorded_ids = {reject_id for (reject_id,) in lake.read_values("rejects", ["id"], dependent_condition)}
    events = (
        RejectedEvent.from_problem(row, "sink", SUPERSEDED_REJECTION, aggregate_usage(usage_by_problem[row.id]))
        for row in superseded_rows.values()
    )
    reject_rows = (RejectRow.from_event(event, started_at) for event in events)
    lake.append_rows(rejects_table, [row for row in reject_rows if row.id not in recorded_ids], writer=_WRITER_NAME)

    # The problems are deleted last, so that a call after a crash finds them again.
    for table_name in ("diagnoses", "attempts"):
        lake.delete_rows(table_name, dependent_condition)
    origin_condition = build_in_condition("origin", (row.origin for row in superseded_rows.values()))
    for table_name in PROBLEM_TABLES:
        lake.delete_rows(table_name, f"{build_in_condition('id', superseded_rows)} AND {origin_condition}")

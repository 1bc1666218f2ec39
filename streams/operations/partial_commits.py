"""Resolves a commit that a crash interrupted, if Kafka has since lost the events whose replay would complete it."""

from datetime import UTC, datetime

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...infra.lake.queries.consistency import find_partially_committed_ids
from ...schemas.outcomes import RejectionReason
from ...schemas.tables import RejectRow
from ..pending_events import read_problems
from ..topology import LAKE_STAGE

_DETAIL = "the sink stopped after writing the diagnosis, and the broker's data was lost before the row was written"


def reject_lost_problems(lake: Lake, cluster: Cluster) -> None:
    """Add a row to `rejects` for each partially committed problem without a pending event. Idempotent. Blocks."""
    rejects_table = lake.open_table("rejects")  # opened first, so that only one of two concurrent sinks can commit
    if lost_ids := find_partially_committed_ids(lake):
        backlogs = cluster.fetch_backlog({LAKE_STAGE.name: LAKE_STAGE.input_topics})
        lost_ids -= {problem.id for problem in read_problems(cluster, backlogs)}
        lost_ids &= find_partially_committed_ids(lake)  # a sink that is being replaced may have finished meanwhile
        lake.append_rows(rejects_table, list(map(_build_reject_row, sorted(lost_ids))), writer="funicular.lost")


def _build_reject_row(problem_id: str) -> RejectRow:
    """Use placeholders for the origin and the agent, which were lost with the event."""
    return RejectRow(
        id=RejectRow.compute_id(problem_id, None),
        origin=problem_id,
        stage=LAKE_STAGE.name,
        reason=RejectionReason.LOST,
        detail=_DETAIL,
        agent="unknown",
        problem_id=problem_id,
        created_at=datetime.now(UTC),
    )

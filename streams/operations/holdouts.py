"""Adds and removes holdouts, and moves the stored rows that they match. Safe while the factory runs."""

import logging
from collections.abc import Sequence

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...infra.lake.conflicts import retry_on_conflict
from ...infra.lake.quarantine import update_quarantine
from ...infra.lake.queries.holdout_deletion import delete_holdouts
from ...infra.lake.queries.seeds import read_seed_histories
from ...processors.screening.exclusion import ExclusionPolicy, HoldoutMatcher
from ...schemas.events import encode_event
from ...schemas.outcomes import RejectionReason
from ...schemas.problem import Problem
from ...schemas.revisions import create_next_revision
from ...schemas.tables import HoldoutRow
from ...schemas.topics import Topic
from ...training.exclusions import load_holdout_matcher
from .ingestion import queue_seeds
from .retry_candidates import create_retry_candidates

_APPLIED_VERSION_TRANSACTION = "funicular.holdouts"

log = logging.getLogger(__name__)


def add_holdouts(lake: Lake, problems: Sequence[Problem]) -> int:
    """Hold out `problems`, move every matching row to `quarantine`, and return the number of new holdouts."""
    added_count = lake.add_holdouts(problems)
    if get_applied_version(lake) != lake.get_version("holdouts"):
        _apply_holdouts(lake)
    return added_count


def remove_holdouts(lake: Lake, holdouts: Sequence[HoldoutRow]) -> None:
    """Delete `holdouts`, and restore the rows that no other holdout matches. STEER requeues the rejected problems."""
    retry_on_conflict(delete_holdouts, lake, holdouts)
    _apply_holdouts(lake)


def move_held_out_rows(lake: Lake, holdouts: HoldoutMatcher, matching_ids: set[str]) -> None:
    """Update `quarantine`. `matching_ids` are the rows of `problems` that match `holdouts`."""
    held_out_ids = matching_ids | holdouts.find_matching_ids(lake.read_values("quarantine", ["id", "statement"]))
    update_quarantine(lake, ExclusionPolicy(holdouts=holdouts, held_out_ids=held_out_ids).is_held_out)


def get_applied_version(lake: Lake) -> int:
    """Return the version of `holdouts` that every stored row has been checked against."""
    return lake.open_table("quarantine").transaction_version(_APPLIED_VERSION_TRANSACTION) or 0


def set_applied_version(lake: Lake, version: int) -> None:
    """Record `version` as applied. Only the sink may call this, because any other scan can miss a commit."""
    lake.commit_transaction(lake.open_table("quarantine"), _APPLIED_VERSION_TRANSACTION, version)


def requeue_rejected_problems(lake: Lake, cluster: Cluster) -> int:
    """Queue the problems that were rejected for a holdout that has since been removed, and return their count."""
    candidates = create_retry_candidates(lake, RejectionReason.HOLDOUT)
    seed_ids = (candidate.problem.id for candidate in candidates if candidate.problem.parent_id is None)
    # A new revision records the seed in the lake again, so that it survives the loss of the broker's data.
    seeds = [create_next_revision(history[-1], history[-1]) for history in read_seed_histories(lake, seed_ids).values()]
    queue_seeds(seeds, lake, cluster)
    children = [candidate for candidate in candidates if candidate.problem.parent_id is not None]
    cluster.write_records(Topic.PROPOSED, map(encode_event, children))
    return len(seeds) + len(children)


def _apply_holdouts(lake: Lake) -> None:
    previous_row_count = lake.read_arrow("quarantine", ["id"]).num_rows
    applied_version = None
    while (version := lake.get_version("holdouts")) != applied_version:
        holdouts = load_holdout_matcher(lake)
        matching_ids = holdouts.find_matching_ids(lake.read_values("problems", ["id", "statement"]))
        if lake.get_version("holdouts") == version:  # otherwise the move could restore the rows of a newer holdout
            retry_on_conflict(move_held_out_rows, lake, holdouts, matching_ids)
            applied_version = version
    if row_count_change := lake.read_arrow("quarantine", ["id"]).num_rows - previous_row_count:
        destination_table = "quarantine" if row_count_change > 0 else "problems"
        log.info("Moved %s rows to the %s table", f"{abs(row_count_change):,}", destination_table)

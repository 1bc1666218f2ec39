"""Locates every seed and request, and checks the tables against each other. Safe while the factory runs."""

from collections.abc import Iterable

from msgspec import Struct

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...infra.lake.queries.consistency import find_diagnosed_only_ids, find_table_faults
from ...infra.lake.queries.seeds import read_seed_revisions
from ...schemas.events import CuratedEvent
from ...schemas.revisions import build_origin
from ..pending_events import decode_dead_events, get_origin, read_dead_letters, read_events
from ..topology import INPUT_TOPICS
from .rollout_audit import RolloutAudit

_MAX_EXAMPLES = 5


class AuditFault(Struct, frozen=True):
    kind: str
    count: int
    examples: list[str]


class AuditReport(Struct, frozen=True, kw_only=True):
    accounted: dict[str, int]  # the accepted seeds and the requests that Kafka retains, counted by current location
    faults: list[AuditFault]


def run_audit(lake: Lake, cluster: Cluster) -> AuditReport:
    """Count the seeds and requests by location, and report lost ones and table inconsistencies. Blocks."""
    # Work only moves forward, through the topics and then into the lake. Reading in that order misses nothing.
    diagnosed_only_ids = find_diagnosed_only_ids(lake)
    unlocated_labels = _read_seed_labels(lake)  # by origin
    backlogs = cluster.fetch_backlog(INPUT_TOPICS)
    processed_ranges = (backlog._replace(start=0, end=backlog.start) for backlog in backlogs)
    rollouts = RolloutAudit()
    for origin in map(get_origin, rollouts.observe_processed(read_events(cluster, processed_ranges))):
        unlocated_labels.setdefault(origin, f"request {origin}")
    pending_origins = []
    for event in rollouts.observe_pending(read_events(cluster, backlogs)):
        pending_origins.append(get_origin(event))
        if isinstance(event, CuratedEvent):
            diagnosed_only_ids.discard(event.problem.id)  # the sink will finish its commit
    _, dead_letters = read_dead_letters(cluster)
    unlocated_labels |= {origin: origin for origin in pending_origins}

    def mark_located(origins: Iterable[str]) -> int:
        return sum(unlocated_labels.pop(origin, None) is not None for origin in origins)

    counts_by_location = {
        "rows": mark_located(_read_origins(lake, "problems")),
        "quarantined": mark_located(_read_origins(lake, "quarantine")),
        "rejects": mark_located(_read_origins(lake, "rejects")),
        "dead letters": mark_located(map(get_origin, rollouts.observe_pending(decode_dead_events(dead_letters)))),
        "waiting": mark_located(pending_origins),
    }
    if diagnosed_only_ids:  # query again, since a commit may have been in progress during the first query
        diagnosed_only_ids &= find_diagnosed_only_ids(lake)
    ids_by_fault = {
        "lost": list(unlocated_labels.values()),
        "lost rollouts": rollouts.find_lost_ids(lake),
        "diagnosed but missing from problems": list(diagnosed_only_ids),
        **find_table_faults(lake),
    }
    faults = [AuditFault(kind, len(ids), sorted(ids)[:_MAX_EXAMPLES]) for kind, ids in ids_by_fault.items() if ids]
    return AuditReport(accounted=counts_by_location, faults=faults)


def _read_seed_labels(lake: Lake) -> dict[str, str]:
    """Return the label with which the report names each accepted seed, by the origin of its newest revision."""
    revisions = read_seed_revisions(lake)
    return {
        build_origin(revisions.get(seed_id, 0), "seed", seed_id): f"seed {seed_id}"
        for (seed_id,) in lake.read_values("seeds", ["id"])
    }


def _read_origins(lake: Lake, table_name: str) -> Iterable[str]:
    return (origin for (origin,) in lake.read_values(table_name, ["origin"]))

"""Finds a served problem that is not in memory, as after a restart or an eviction."""

from collections.abc import Set

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...infra.lake.queries.feed import read_removed_problems
from ...schemas.events import AttemptedEvent, Candidate, CuratedEvent
from ...schemas.topics import Topic
from ..pending_events import read_events
from ..topology import INPUT_TOPICS

_SERVED_TOPICS = (Topic.OFFERED, Topic.ROLLOUTS, Topic.ATTEMPTED, Topic.CURATED)


def read_candidates(lake: Lake, cluster: Cluster, problem_ids: Set[str]) -> dict[str, Candidate]:
    """Return those of `problem_ids` that are pending from the feed onward, stored, or removed. Blocks."""
    # Work only moves forward, through the topics and then into the lake. Reading in that order misses nothing.
    backlogs = [backlog for backlog in cluster.fetch_backlog(INPUT_TOPICS) if backlog.topic in _SERVED_TOPICS]
    candidates = {}
    for event in read_events(cluster, backlogs):
        candidate = event.candidate if isinstance(event, AttemptedEvent) else event
        if isinstance(candidate, CuratedEvent):
            candidate = Candidate(problem=candidate.problem, retest=True)
        if isinstance(candidate, Candidate) and candidate.problem.id in problem_ids:
            candidates[candidate.problem.id] = candidate
    for read_problems in (lake.read_problems, lambda ids: read_removed_problems(lake, ids)):
        if missing_ids := problem_ids - candidates.keys():
            problems = read_problems(missing_ids).values()
            candidates |= {problem.id: Candidate(problem=problem, retest=True) for problem in problems}
    return candidates

"""Turns rows of `rejects` back into candidates."""

from msgspec.structs import replace

from ...infra.lake import Lake
from ...infra.lake.queries.rejects import read_latest_rejects
from ...schemas.events import Candidate
from ...schemas.outcomes import RejectionReason
from ...schemas.revisions import build_origin, get_revision
from ...training.exclusions import filter_excluded_problems


def create_retry_candidates(lake: Lake, reason: RejectionReason) -> list[Candidate]:
    """Return each problem whose latest outcome is `reason`, under a new origin, unless it is excluded."""
    problems = [
        replace(problem, origin=build_origin(get_revision(problem.origin), "retry", reject_id))
        for reject_id, problem in read_latest_rejects(lake, reason)
    ]
    problems = filter_excluded_problems(lake, problems)
    parents = lake.read_problems(problem.parent_id or "" for problem in problems)
    return [
        Candidate(problem=problem, parent=parents.get(problem.parent_id or ""))
        for problem in problems
        if problem.parent_id is None or problem.parent_id in parents
    ]

"""Loads stored problems into the frontier as parents."""

from ...infra.lake import Lake
from ...infra.lake.queries.parents import ParentSample
from ...processors.router import MAX_MISTAKE_CHARS, select_mistake
from ...processors.screening.exclusion import ExclusionPolicy
from ...processors.steering import RequestPlanner
from ...schemas.events import StoredProblem
from ...schemas.problem import Engine

_MAX_REPLAYED_DIAGNOSES = 5000  # the curriculum is rebuilt from this many of the newest diagnoses


def load_parents(lake: Lake, planner: RequestPlanner, policy: ExclusionPolicy, salt: str | None) -> None:
    """Fill the frontier of `planner` with the newest rows, or with a random sample seeded by `salt`. Blocks."""
    capacity = planner.frontier.capacity
    sample = ParentSample(lake, capacity, salt)
    diagnosed_problems, histories = sample.read_diagnosed_problems(), sample.read_histories()
    parents = [
        (problem, diagnosis)
        for problem, diagnosis in diagnosed_problems
        if policy.get_exclusion_reason(problem, match_statement=False) is None
    ]
    failed_attempts = sample.read_failed_attempts(MAX_MISTAKE_CHARS) if Engine.MODEL in planner.engines else {}
    if salt is None:
        for problem, diagnosis in parents[-_MAX_REPLAYED_DIAGNOSES:]:
            planner.curriculum.observe_diagnosis(problem, diagnosis)
    for problem, diagnosis in parents:
        failed_attempt = select_mistake(failed_attempts.get(problem.id, ()))
        parent = StoredProblem(problem=problem, diagnosis=diagnosis, failed_attempt=failed_attempt)
        planner.add_parent(parent, histories.get(problem.id))
    planner.frontier.has_overflowed = len(diagnosed_problems) >= capacity

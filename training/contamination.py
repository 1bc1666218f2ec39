"""Detects evaluation problems that leaked into a checkpoint's training data."""

from collections.abc import Collection, Iterable

from ..infra.lake import Lake
from ..infra.lake.queries.training import read_problems_including_excluded
from ..processors.screening.exclusion import HoldoutMatcher
from ..schemas.problem import Problem


def find_contaminated_ids(lake: Lake, trained_ids: Collection[str], problems: Collection[Problem]) -> set[str]:
    """Return the ids of the evaluation `problems` that training on the rows `trained_ids` has contaminated.

    A problem is contaminated if a trained row or one of its ancestors is a copy of it, or belongs to its family.
    """
    if not trained_ids:
        return set()
    trained_problems = read_problems_including_excluded(lake, trained_ids)
    ancestor_ids = {ancestor_id for problem in trained_problems for ancestor_id in problem.lineage[:-1]}
    ancestors = read_problems_including_excluded(lake, ancestor_ids.difference(trained_ids))
    lineage_ids = ancestor_ids.union(trained_ids)
    matcher = _create_matcher(problems)
    copied_ids = {matcher.find_source(problem.statement) for problem in (*trained_problems, *ancestors)}
    # `find_source` returns only one of several problems that share a template, so a second pass finds the others.
    matcher = _create_matcher(problem for problem in problems if problem.id in copied_ids)
    copied_ids |= matcher.find_matching_ids((problem.id, problem.statement) for problem in problems)
    return {
        problem.id
        for problem in problems
        if problem.id in copied_ids or not lineage_ids.isdisjoint((problem.id, problem.root_id))
    }


def _create_matcher(problems: Iterable[Problem]) -> HoldoutMatcher:
    """Return a matcher whose `find_source` gives the id of the matching problem."""
    return HoldoutMatcher((problem.id, problem.statement, problem.id) for problem in problems)

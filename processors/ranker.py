"""Rate problems without a model. A problem with no rating keeps a null level and difficulty."""

from msgspec.structs import replace

from ..schemas.problem import Problem
from . import exact
from .curriculum.rating import estimate_difficulty


def parse_seed(problem: Problem) -> Problem:
    """Parse a seed with the exact engine. Return a child unchanged: its agent set its graph and difficulty."""
    return exact.read_seed(problem) if problem.parent_id is None else problem


def complete_rating(problem: Problem, forecast: float | None = None) -> Problem:
    """Derive a missing `level` or `difficulty` from the other, and store the scorer's predicted pass rate."""
    if forecast is not None:
        problem = replace(problem, forecast=forecast)
    if problem.difficulty is None and problem.level is None:
        return problem
    return problem.with_difficulty(estimate_difficulty(problem))

"""Queries for `ExclusionPolicy`, which determines the problems to exclude from training data."""

from collections.abc import Iterable, Iterator

from ....schemas.tables import ReviewVerdict
from ..client import Lake
from ..sql import build_in_condition


def read_review_rejections(lake: Lake) -> set[str]:
    """Return the ids of the problems that a review has rejected."""
    condition = f"verdict = '{ReviewVerdict.REJECT}'"
    return {problem_id for (problem_id,) in lake.read_values("reviews", ["problem_id"], condition)}


def read_statements(lake: Lake, problem_ids: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Stream the (id, statement) of each of `problem_ids` that is in `problems`."""
    return lake.read_values("problems", ["id", "statement"], build_in_condition("id", problem_ids))

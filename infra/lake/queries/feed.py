"""Queries from which the feed and the sink rebuild their state."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from ....schemas.outcomes import RejectionReason
from ....schemas.problem import Problem
from ..client import Lake
from ..sql import build_in_condition
from .parents import ParentSample

ROLLOUT_CONDITION = "checkpoint LIKE 'trainer-step-%'"  # on `attempts`; see `STEP_PREFIX`

_UNDIAGNOSED_ROLLOUTS_SQL = f"""
SELECT array_agg(id) AS ids FROM (SELECT id, diagnosis_id FROM attempts WHERE {ROLLOUT_CONDITION}) a
WHERE diagnosis_id NOT IN (SELECT id FROM diagnoses) GROUP BY diagnosis_id"""
_EXCLUSION_REASONS = (RejectionReason.HOLDOUT, RejectionReason.WITHDRAWN, RejectionReason.SUPERSEDED)


class StoredRow(NamedTuple):
    """A problem with the values of its newest diagnosis."""

    problem: Problem
    pass_rate: float | None
    failure_count: int
    age_s: float


def read_stored_problems(lake: Lake, max_count: int) -> list[StoredRow]:
    """Return about `max_count` of the newest problems, least recently diagnosed first."""
    now = datetime.now(UTC)
    return [
        StoredRow(problem, row["pass_rate"], row["failures"], (now - row["created_at"]).total_seconds())
        for problem, row in ParentSample(lake, max_count).read_diagnosis_rows()
    ]


def read_removed_problems(lake: Lake, problem_ids: Collection[str]) -> dict[str, Problem]:
    """Return those of `problem_ids` that were held out, withdrawn or superseded, by id."""
    problems: list[Problem] = list(lake.read_rows("quarantine", build_in_condition("id", problem_ids)))
    condition = (
        f"{build_in_condition('problem_id', problem_ids)} AND {build_in_condition('reason', _EXCLUSION_REASONS)}"
    )
    for (problem_json,) in lake.read_values("rejects", ["problem"], f"{condition} AND problem IS NOT NULL"):
        problems.append(msgspec.json.decode(problem_json, type=Problem))
    return {problem.id: problem for problem in problems}


def read_rollout_ids(lake: Lake) -> Iterator[list[str]]:
    """Yield the attempt ids of all stored rollouts, in batches."""
    return (batch["id"].to_pylist() for batch in lake.read_batches("attempts", ["id"], ROLLOUT_CONDITION))


def read_undiagnosed_rollout_ids(lake: Lake) -> list[list[str]]:
    """Return the attempt ids of each group that is in `attempts` and not in `diagnoses`."""
    return lake.run_query(_UNDIAGNOSED_ROLLOUTS_SQL, "attempts", "diagnoses")["ids"].to_pylist()

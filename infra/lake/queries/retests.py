"""Queries for stored problems that the student must attempt again."""

from collections.abc import Iterator, Sequence
from itertools import batched

import msgspec

from ....schemas.events import Candidate
from ....schemas.outcomes import Diagnosis
from ....schemas.problem import Pool, Problem, Route
from ..client import Lake
from ..sql import build_large_in_condition, quote_literal
from .parents import NEWEST_DIAGNOSES_SQL
from .students import normalize_model_name

_PAGE_SIZE = 500


def find_due_retests(lake: Lake, checkpoint: str) -> Iterator[list[Candidate]]:
    """Yield pages of the problems in the validation pool that `checkpoint` has not attempted."""
    sql = f"""
    SELECT problem_id FROM ({NEWEST_DIAGNOSES_SQL.format("")}) WHERE pool = '{Pool.VALIDATION}'
    AND problem_id NOT IN (SELECT problem_id FROM diagnoses WHERE checkpoint = {quote_literal(checkpoint)})"""
    yield from read_retests(lake, lake.run_query(sql, "diagnoses")["problem_id"].to_pylist(), checkpoint)


def read_retests(lake: Lake, problem_ids: Sequence[str], checkpoint: str | None) -> Iterator[list[Candidate]]:
    """Yield pages of the problems with `problem_ids` as retests for `checkpoint`, each with its current pool."""
    for page in batched(problem_ids, _PAGE_SIZE, strict=False):
        sql = NEWEST_DIAGNOSES_SQL.format(f"WHERE {build_large_in_condition('problem_id', page)}")
        rows = lake.run_query(sql, "diagnoses").to_pylist()
        diagnoses = {row["problem_id"]: msgspec.convert(row, Diagnosis) for row in rows}
        problems = lake.read_problems(diagnoses).values()
        yield [_create_retest(problem, diagnoses[problem.id], checkpoint) for problem in problems]


def _create_retest(problem: Problem, diagnosis: Diagnosis, checkpoint: str | None) -> Candidate:
    # `failures` counts checkpoints, so a checkpoint that fails the problem again must not count twice.
    is_already_counted = diagnosis.route == Route.DOWN and normalize_model_name(diagnosis.checkpoint) == checkpoint
    return Candidate(
        problem=problem, retest=True, failures=max(0, diagnosis.failures - is_already_counted), pool=diagnosis.pool
    )

"""Removes the active checkpoint's training rows from the validation pool."""

from collections.abc import Iterable
from datetime import UTC, datetime

from msgspec.structs import replace

from ..infra.lake import Lake
from ..infra.lake.queries.training import read_newest_diagnoses
from ..schemas.problem import Pool
from ..schemas.text import compute_hash


def remove_from_validation(lake: Lake, problem_ids: Iterable[str]) -> None:
    """Move any of `problem_ids` in the validation pool to the train pool, by appending a diagnosis with no attempts."""
    if not (trained_ids := set(problem_ids)):
        return
    now = datetime.now(UTC)
    new_diagnoses = [
        replace(diagnosis, id=compute_hash("moved", diagnosis.id), pool=Pool.TRAIN, attempts=0, created_at=now)
        for diagnosis in read_newest_diagnoses(lake, Pool.VALIDATION)
        if diagnosis.problem_id in trained_ids
    ]
    lake.append_rows("diagnoses", new_diagnoses)

"""Estimates of the student's ability from the lake, for `funicular status` and the dashboard."""

from collections import Counter

import msgspec
from msgspec import Struct

from ...infra.lake import Lake
from ...infra.lake.queries.overview import read_first_diagnoses, read_recent_checkpoints
from ...processors.curriculum import Curriculum
from ...schemas.outcomes import Diagnosis
from ...schemas.problem import Problem
from ...schemas.settings import Settings

MAX_CHECKPOINTS = 12
_MAX_ROWS_PER_ESTIMATE = 200
_MIN_ROWS_PER_ESTIMATE = 5  # with fewer, the prior dominates the estimate
# Ability does not depend on the text columns, which make up most of the table, so the query omits them.
_TEXT_PLACEHOLDERS = {"root_id": "", "statement": "unread", "answer": ""}


class AbilityEstimate(Struct, frozen=True):
    checkpoint: str
    subject: str
    ability: float  # the difficulty with a 50% pass rate
    rows: int  # the number of problems that the estimate is based on


def estimate_abilities(lake: Lake, settings: Settings) -> list[AbilityEstimate]:
    """Return an estimate for each recent checkpoint, oldest first, and each subject."""
    checkpoints, _ = read_recent_checkpoints(lake, MAX_CHECKPOINTS)
    # Retests are excluded, because only failed problems are retested, which would bias the estimate.
    rows = read_first_diagnoses(lake, checkpoints, _MAX_ROWS_PER_ESTIMATE)
    rows.sort(key=lambda row: checkpoints.index(row["checkpoint"]))
    curriculum = Curriculum(settings.curriculum)
    for row in rows:
        curriculum.observe_diagnosis(
            msgspec.convert(row | _TEXT_PLACEHOLDERS, Problem), msgspec.convert(row, Diagnosis)
        )
    abilities = curriculum.get_abilities()
    row_counts = Counter((row["checkpoint"], row["subject"]) for row in rows)
    return [
        AbilityEstimate(checkpoint, subject, abilities[checkpoint][subject], row_count)
        for (checkpoint, subject), row_count in row_counts.items()
        if row_count >= _MIN_ROWS_PER_ESTIMATE
    ]

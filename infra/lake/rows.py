"""Conversion of a curated event to table rows."""

from datetime import datetime
from importlib.metadata import version

from msgspec.structs import asdict

from ...schemas.events import CuratedEvent
from ...schemas.tables import AttemptRow, DiagnosisRow, ProblemRow
from ...schemas.text import compute_hash

_GRADER_VERSION = version("funicular")


def build_problem_row(event: CuratedEvent, created_at: datetime, row_type: type[ProblemRow] = ProblemRow) -> ProblemRow:
    diagnosis = event.diagnosis
    return row_type(
        **asdict(event.problem),
        route=diagnosis.route,
        pass_rate=diagnosis.pass_rate,
        attempts=diagnosis.attempts,
        checkpoint=diagnosis.checkpoint,
        created_at=created_at,
    )


def build_diagnosis_row(event: CuratedEvent, diagnosis_id: str, created_at: datetime) -> DiagnosisRow:
    return DiagnosisRow(
        **asdict(event.diagnosis),
        id=diagnosis_id,
        problem_id=event.problem.id,
        usage=event.usage,
        created_at=created_at,
    )


def build_attempt_rows(event: CuratedEvent, diagnosis_id: str, created_at: datetime) -> list[AttemptRow]:
    return [
        AttemptRow(
            **asdict(attempt),
            id=event.group.attempt_ids[index] if event.group else compute_hash(diagnosis_id, index),
            diagnosis_id=diagnosis_id,
            problem_id=event.problem.id,
            checkpoint=event.diagnosis.checkpoint,
            grader=_GRADER_VERSION,
            created_at=created_at,
        )
        for index, attempt in enumerate(event.attempts)
    ]

"""Reads the outcome and the usage of every request in a small lake."""

from ....schemas.estimation import SampleOutcome
from ....schemas.events import StoredProblem
from ....schemas.problem import Engine
from ....schemas.settings.pipeline import OrderSettings
from ....schemas.statistics import RowAttributes
from ....schemas.tables import DiagnosisRow, ProblemRow, RejectRow
from ....schemas.teacher_tasks import WRITE_TASK_STRATEGY, is_teacher_task
from ..client import Lake
from .seeds import decode_problem


def read_outcomes(lake: Lake, order: OrderSettings) -> list[SampleOutcome]:
    """Return one outcome for each row of `problems`, oldest first, and then for each row of `rejects`."""
    rows_by_id = {row.id: row for row in lake.read_rows("problems")}
    first_diagnoses: dict[str, DiagnosisRow] = {}
    for diagnosis in sorted(lake.read_rows("diagnoses"), key=lambda diagnosis: diagnosis.created_at):
        first_diagnoses.setdefault(diagnosis.problem_id, diagnosis)
    outcomes = [
        _convert_row(row, diagnosis, order)
        for problem_id, diagnosis in first_diagnoses.items()
        if (row := rows_by_id.get(problem_id))
    ]
    return outcomes + [_convert_reject(row, rows_by_id.get(row.parent_id)) for row in lake.read_rows("rejects")]


def _convert_row(row: ProblemRow, diagnosis: DiagnosisRow, order: OrderSettings) -> SampleOutcome:
    attributes = RowAttributes(row.agent, row.engine, row.subject, row.level, row.route, row.pass_rate, bool(row.graph))
    return SampleOutcome(
        family_id=row.root_id,
        engine=row.engine,
        usage=diagnosis.usage,
        stored=StoredProblem(problem=row, diagnosis=diagnosis),
        matches_order=order.matches_row(attributes),
        is_task_draft=row.strategy == WRITE_TASK_STRATEGY,
        is_task_request=is_teacher_task(row.task) and row.engine == Engine.EXACT,
    )


def _convert_reject(row: RejectRow, parent: ProblemRow | None) -> SampleOutcome:
    return SampleOutcome(
        family_id=parent.root_id if parent else row.origin,
        engine=row.engine,
        usage=row.usage,
        is_task_draft=row.problem is not None and decode_problem(row.problem).strategy == WRITE_TASK_STRATEGY,
        is_task_request=parent is not None and is_teacher_task(parent.task) and row.engine == Engine.EXACT,
    )

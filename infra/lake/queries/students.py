"""Queries for a lake's student model, and for the checkpoints and diagnoses that belong to it.

A model is identified by the name that its backend reports, so its URL and the `vllm:` prefix do not matter. A change
of student or of its prompt is recorded in `checkpoints`, as a promoted row with a `base` and no `path`.
"""

import json
import os
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from ....schemas.checkpoint_labels import STEP_PREFIX, build_checkpoint_label, get_checkpoint_id
from ....schemas.checkpoints import CheckpointKind, CheckpointRow
from ....schemas.model_spec import TRAINER_STUDENT
from ....schemas.settings import PromptSettings
from ..client import Lake
from ..sql import quote_literal

# Rows without attempts are skipped, because they only change a problem's pool.
_DIAGNOSIS_PERIODS_SQL = """
SELECT checkpoint, min(created_at) AS first, max(created_at) AS last FROM diagnoses
WHERE attempts > 0 AND created_at <= {} GROUP BY 1"""
_MAX_TIMESTAMP = datetime(2200, 1, 1, tzinfo=UTC)


def normalize_model_name(name: str) -> str:
    """Return the absolute path if `name` is a directory, and otherwise `name`."""
    path = os.path.expanduser(name)
    return os.path.abspath(path) if name != TRAINER_STUDENT and os.path.isdir(path) else name


@dataclass(frozen=True)
class Student:
    """A base model, and the values of `diagnoses.checkpoint` that refer to it or its checkpoints under one prompt."""

    model: str | None  # None until the lake has a diagnosis
    checkpoints: frozenset[str]

    def has_measured(self, checkpoint: str, attempts: int, min_attempts: int) -> bool:
        """Return whether a diagnosis gives this student's pass rate, from at least `min_attempts` attempts.

        Early stopping depends on the outcomes, so a rate from fewer attempts is biased toward 0 and 1.
        """
        return checkpoint in self.checkpoints and attempts >= min_attempts


class StudentHistory:
    """The students of a lake, according to the rows that were created up to `cutoff`."""

    def __init__(self, lake: Lake, cutoff: datetime | None = None) -> None:
        self._cutoff = cutoff or _MAX_TIMESTAMP
        sql = _DIAGNOSIS_PERIODS_SQL.format(quote_literal(self._cutoff.isoformat()))
        self._diagnosis_periods = lake.run_query(sql, "diagnoses").to_pylist()
        rows = lake.read_rows("checkpoints", f"kind != '{CheckpointKind.GENERATOR}'")
        self._rows = sorted((row for row in rows if row.created_at <= self._cutoff), key=lambda row: row.created_at)
        self._student_changes = [
            row for row in self._rows if row.kind == CheckpointKind.STUDENT and row.base and not row.path
        ]
        self._models_by_checkpoint: dict[str, tuple[str, ...]] = {}
        for row in self._rows:
            if row.path and row.id not in self._models_by_checkpoint:
                self._models_by_checkpoint[row.id] = self._derive_models(row)

    def get_student(self, prompt: PromptSettings | None = None) -> Student:
        """Return the student with `prompt`, which by default is the one that the last run recorded."""
        model, prompt = self._get_model_at(self._cutoff), prompt or self.get_prompt()
        checkpoint_ids = {get_checkpoint_id(period["checkpoint"]) for period in self._diagnosis_periods}
        checkpoint_ids |= self._models_by_checkpoint.keys()
        labels = (build_checkpoint_label(name, prompt) for name in checkpoint_ids if model in self.get_models(name))
        return Student(model, frozenset(labels))

    def get_prompt(self) -> PromptSettings:
        settings = self._student_changes[-1].settings if self._student_changes else None
        return msgspec.json.decode(settings or "{}", type=PromptSettings)

    def get_models(self, checkpoint: str) -> tuple[str, ...]:
        """Return the names of the base model of `checkpoint`, which is a label, an id or a base model's name."""
        if (checkpoint_id := get_checkpoint_id(checkpoint)).startswith(STEP_PREFIX):
            return (TRAINER_STUDENT,)
        return self._models_by_checkpoint.get(checkpoint_id) or (normalize_model_name(checkpoint_id),)

    def find_last_promoted(self, kind: CheckpointKind, model: str | None = None) -> CheckpointRow | None:
        """Return the newest promoted row of `kind`. If `model` is given, consider only its checkpoints."""
        promoted_rows = (row for row in reversed(self._rows) if row.promoted and row.kind == kind)
        return next((row for row in promoted_rows if model is None or model in self.get_models(row.id)), None)

    def _derive_models(self, row: CheckpointRow) -> tuple[str, ...]:
        """Return the names under which the base model of the checkpoint `row` is known."""
        base = normalize_model_name(row.base or row.id)
        # A server may serve weights under any name, so `train --base` links them to the student of that time.
        if row.base is None or json.loads(row.settings or "{}").get("student_base"):
            return self._get_model_at(row.created_at) or base, base
        return (base,)

    def _get_model_at(self, timestamp: datetime) -> str | None:
        """Return the model of the last student change up to `timestamp`, or else that of the last diagnosis."""
        if changes := [row for row in self._student_changes if row.created_at <= timestamp]:
            return changes[-1].base
        newest_period = max(
            (period for period in self._diagnosis_periods if period["first"] <= timestamp),
            key=lambda period: (min(period["last"], timestamp), period["first"], period["checkpoint"]),
            default=None,
        )
        return self.get_models(newest_period["checkpoint"])[0] if newest_period else None

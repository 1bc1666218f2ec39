"""The checkpoint registry: records, finds and activates rows of the `checkpoints` table.

The active checkpoint of each kind is its newest promoted row. A row with no `path` represents the base model.
"""

import logging
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..infra.lake import Lake
from ..infra.lake.queries.students import StudentHistory, normalize_model_name
from ..infra.lake.queries.training import list_checkpoints
from ..schemas.checkpoints import CheckpointKind, CheckpointRow
from ..schemas.errors import UserError
from ..schemas.model_spec import TRAINER_STUDENT
from ..schemas.settings import PromptSettings, Settings
from .validation_pool import remove_from_validation

log = logging.getLogger(__name__)

BASE_MODEL_NAME = "base"  # the command-line name of the untrained model
PREVIOUS_CHECKPOINT_NAME = "previous"  # the command-line name of the active checkpoint's parent
TRAINED_ROWS_FILE = "trained_rows.json"


class RoundSkippedError(UserError):
    """A training round cannot run now, but a later one may."""


def get_active_checkpoint(lake: Lake, kind: str) -> CheckpointRow | None:
    """Return the active trained checkpoint of `kind`, or None if the base model is active."""
    checkpoint = lake.get_current_checkpoint(kind)
    return checkpoint if checkpoint and checkpoint.path else None


def find_checkpoint(lake: Lake, kind: str, name: str) -> CheckpointRow | None:
    """Return the trained checkpoint whose id or round number is `name`, or None if `name` is "base"."""
    trained_checkpoints = [row for row in list_checkpoints(lake, kind) if row.path]
    checkpoint = next((row for row in trained_checkpoints if name in (row.id, str(row.round))), None)
    if checkpoint is None and name != BASE_MODEL_NAME:
        choices = ", ".join(dict.fromkeys([BASE_MODEL_NAME, *(row.id for row in trained_checkpoints[-10:])]))
        raise UserError(f"there is no {kind} checkpoint {name!r} in {lake.uri}; choose from {choices}")
    if checkpoint and not Path(checkpoint.path or "").is_dir():
        raise UserError(
            f"the directory {checkpoint.path} of {checkpoint.id} is missing; restore it or choose another checkpoint"
        )
    return checkpoint


def record_checkpoint(lake: Lake, checkpoint: CheckpointRow, trained_ids: Iterable[str] = ()) -> CheckpointRow:
    """Append `checkpoint`, which was trained on `trained_ids`, and return the stored row.

    Raise RoundSkippedError if a job on another machine has already recorded the same round.
    """
    table = lake.open_table("checkpoints")
    history = list_checkpoints(lake, checkpoint.kind, table.version())
    if any(row.round == checkpoint.round for row in history):
        raise RoundSkippedError(
            f"another job has recorded round {checkpoint.round}; give all jobs the same training.folder"
        )
    if checkpoint.promoted and checkpoint.kind == CheckpointKind.STUDENT:
        # Do this before appending `checkpoint`: a running factory retests the validation pool as soon as it reads it.
        remove_from_validation(lake, trained_ids)
    checkpoint = replace(checkpoint, created_at=_get_next_timestamp(history))
    lake.append_rows(table, [checkpoint], writer=f"train-{checkpoint.kind}")
    return checkpoint


def roll_back_checkpoint(lake: Lake, kind: str, name: str = PREVIOUS_CHECKPOINT_NAME) -> CheckpointRow:
    """Activate `name`: an id, a round number, "base" or "previous". Return the appended row."""
    history, active_checkpoint = list_checkpoints(lake, kind), get_active_checkpoint(lake, kind)
    if active_checkpoint is None and name in (PREVIOUS_CHECKPOINT_NAME, BASE_MODEL_NAME):
        raise UserError(f"no {kind} checkpoint is active, so there is nothing to roll back")
    if active_checkpoint and name == PREVIOUS_CHECKPOINT_NAME:
        name = active_checkpoint.parent_id or BASE_MODEL_NAME
    target = find_checkpoint(lake, kind, name)
    if target is None:
        assert active_checkpoint is not None
        # Diagnoses are labelled with this id, so it must be the name under which the student is served.
        model = (
            active_checkpoint.base
            if kind == CheckpointKind.GENERATOR
            else StudentHistory(lake).get_models(active_checkpoint.id)[0]
        )
        target = _create_base_model_row(model or BASE_MODEL_NAME, kind, history)
    elif kind == CheckpointKind.STUDENT:
        remove_from_validation(lake, read_training_counts(target))
    note = f"rolled back from {active_checkpoint.id if active_checkpoint else 'the base model'}"
    target = replace(target, promoted=True, note=note, created_at=_get_next_timestamp(history))
    lake.append_rows("checkpoints", [target])
    return target


def select_student(lake: Lake, model_name: str, prompt: PromptSettings | None = None) -> None:
    """Make `model_name` with `prompt` the lake's student, and reactivate its last student and scorer checkpoints.

    Write nothing if they are already active.
    """
    model, student_history = normalize_model_name(model_name), StudentHistory(lake)
    previous_model = student_history.get_student().model
    if has_changed := previous_model not in (None, model):
        log.info("The student changes from %s to %s", previous_model, model)
    note = f"the student changed from {previous_model}" if has_changed else f"the student is {model}"
    prompt = prompt or student_history.get_prompt()
    if prompt != student_history.get_prompt() and not has_changed:
        has_changed, note = True, "the student's prompt changed"
    prompt_json = None if prompt == PromptSettings() else msgspec.json.encode(prompt).decode()
    new_rows: list[CheckpointRow] = []
    for kind in (CheckpointKind.STUDENT, CheckpointKind.SCORER):
        model_checkpoint = student_history.find_last_promoted(kind, model)
        if model_checkpoint != student_history.find_last_promoted(kind) or (
            has_changed and kind == CheckpointKind.STUDENT
        ):
            base_row = _create_base_model_row(model, kind, list_checkpoints(lake, kind))
            new_rows.append(replace(base_row, note=note, base=model, settings=prompt_json))
            if model_checkpoint and model_checkpoint.path:
                new_rows.append(replace(model_checkpoint, note=note, created_at=_get_next_timestamp(new_rows)))
    lake.append_rows("checkpoints", new_rows)


def check_base_model(lake: Lake, checkpoint: CheckpointRow, model_name: str) -> None:
    """Raise UserError unless `checkpoint` is the model `model_name`, or was trained from it."""
    models = StudentHistory(lake).get_models(checkpoint.id)
    if normalize_model_name(model_name) not in models:
        raise UserError(f"checkpoint {checkpoint.id} belongs to the model {models[0]}, but --student is {model_name}")


def is_current_student(lake: Lake, settings: Settings) -> bool:
    """Return whether `settings` names the lake's student. A server URL with no #NAME suffix never matches."""
    return normalize_model_name(get_model_name(settings, "student")) == StudentHistory(lake).get_student().model


def read_training_counts(checkpoint: CheckpointRow | None) -> dict[str, int]:
    """Return, by problem id, the number of rounds of `checkpoint` and its ancestors that trained on the problem."""
    if checkpoint is None or checkpoint.path is None:
        return {}
    try:
        return msgspec.json.decode(Path(checkpoint.path, TRAINED_ROWS_FILE).read_bytes(), type=dict[str, int])
    except OSError as error:
        raise UserError(
            f"cannot read {checkpoint.id}: {error}; restore its directory, "
            f"or run `funicular train {checkpoint.kind} --rollback`"
        ) from error


def get_model_name(settings: Settings, role: str) -> str:
    """Return the model name in the spec of `role`, or "" if it has no model or a URL with no #NAME suffix."""
    spec = settings.resolve_role(role).spec
    return spec.model_name if spec else ""


def find_base_weights(settings: Settings, kind: str) -> str | None:
    """Return the transformers model name or directory from which `kind` is trained, or None if there is none."""
    if kind == CheckpointKind.GENERATOR:
        weights = settings.training.generator_base or get_model_name(settings, "teacher")
    else:
        weights = settings.training.student_base or get_model_name(settings, "student")
    return None if weights == TRAINER_STUDENT else normalize_model_name(weights) or None


def require_base_weights(settings: Settings, kind: str) -> str:
    """Return the result of `find_base_weights`, or raise UserError if it is None."""
    if (weights := find_base_weights(settings, kind)) is None:
        raise UserError(
            f"training the {kind} requires model weights, which a server URL, `trainer` or `exact` does not name; "
            "pass a transformers model name or directory with --base"
        )
    return weights


def _create_base_model_row(model: str, kind: str, history: list[CheckpointRow]) -> CheckpointRow:
    return CheckpointRow(id=model, kind=kind, path=None, promoted=True, created_at=_get_next_timestamp(history))


def _get_next_timestamp(rows: list[CheckpointRow]) -> datetime:
    """Return a time later than all of `rows`, even if the local clock is behind, because the newest row is active."""
    return max([datetime.now(UTC), *(row.created_at + timedelta(microseconds=1) for row in rows)])

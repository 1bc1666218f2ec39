"""The rows of the `checkpoints` table."""

from enum import StrEnum
from typing import Annotated

from msgspec import Struct

from .problem import describe_field
from .tables import CreatedAt


class CheckpointKind(StrEnum):
    STUDENT = "student"
    GENERATOR = "generator"
    SCORER = "scorer"


class CheckpointRow(Struct, frozen=True, kw_only=True):
    """A trained model, or a change of the active model. The newest promoted row of each kind is active."""

    id: Annotated[str, describe_field("Checkpoint name, as stored in diagnoses.checkpoint")]
    kind: Annotated[str, describe_field("student, generator or scorer")]
    path: Annotated[str | None, describe_field("Checkpoint directory; null for the base model")]
    promoted: Annotated[bool, describe_field("Whether this row makes the checkpoint active")]
    note: Annotated[str, describe_field("Reason for the promotion decision")] = ""
    round: Annotated[int, describe_field("Training round of this kind, from 1; 0 for the base model")] = 0
    base: Annotated[str | None, describe_field("The model that round 1 started from")] = None
    parent_id: Annotated[str | None, describe_field("The checkpoint trained from; null for the base model")] = None
    table_version: Annotated[int | None, describe_field("Version of problems used for training")] = None
    table_rows: Annotated[int, describe_field("Row count of problems at table_version")] = 0
    rows: Annotated[int, describe_field("Rows sampled for this round")] = 0
    held_out_rows: Annotated[int, describe_field("Rows of held-out families used for score")] = 0
    score: Annotated[float | None, describe_field("Student accuracy, generator reward or scorer AUC")] = None
    parent_score: Annotated[float | None, describe_field("The active model's score on the same rows")] = None
    settings: Annotated[str | None, describe_field("The training settings, or a base model's prompt, as JSON")] = None
    metrics: Annotated[str | None, describe_field("Steps, loss, tokens per second and so on, as JSON")] = None
    created_at: CreatedAt

"""The inputs of a training round, and the interface of the jobs that run one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct, field

from ..infra.lake import Lake
from ..schemas.checkpoints import CheckpointRow
from ..schemas.settings import PromptSettings, Settings
from ..schemas.settings.training import TrainingSettings
from .pools import DiagnosedProblem

Metrics = dict[str, float]


class RoundData(Struct, frozen=True, kw_only=True):
    """The data that a job selects for one round."""

    rows: list[DiagnosedProblem]  # for training
    held_out: list[DiagnosedProblem]  # for scoring
    student: str | None = None  # the student's weights, for a scorer's features or a generator's gain estimate
    probes: list[DiagnosedProblem] = field(default_factory=list)  # held-out rows for a generator's gain estimate
    targets: dict[str, float] = field(default_factory=dict)  # the curriculum's target difficulty, by subject
    first_feed_step: int | None = None  # set if the rows come from the feed during training, so `rows` is empty


class PromptFormat(Struct, frozen=True):
    """The settings outside `[training]` that determine the tokens of a training prompt."""

    prompt: PromptSettings
    template_arguments: dict[str, dict[str, Any]]  # by role


class RoundPlan(Struct, frozen=True, kw_only=True):
    """All inputs of a round. It is saved as `plan.json` before training, so that an interrupted round can resume."""

    id: str  # of the new checkpoint
    round: int
    base: str  # the base model's name or directory
    parent: CheckpointRow | None
    table_version: int  # of `problems`
    table_rows: int  # the row count of that version
    settings: TrainingSettings
    batch: RoundData
    student_model: str | None = None  # the lake's student when the round was planned; None for a generator
    prompt_format: PromptFormat | None = None  # None in a plan of release 0.1.0

    @property
    def initial_weights(self) -> str:
        """The parent checkpoint's directory, or the base model if there is no parent."""
        return (self.parent and self.parent.path) or self.base


class TrainingJob(Protocol):
    """The steps of a round that differ between the student, the generator and the scorer."""

    def __init__(self, settings: Settings, lake: Lake) -> None: ...

    def select_batch(self, version: int, training_counts: Mapping[str, int], random_seed: int) -> RoundData:
        """Select data from `version` of `problems`.

        `training_counts` maps a problem id to the number of earlier rounds that trained on it.
        """
        ...

    def fit_model(self, plan: RoundPlan, work_directory: Path) -> tuple[Path, Metrics]:
        """Train, resuming from `work_directory`, and return the output directory and metrics. Runs on every rank."""
        ...

    def compute_scores(self, plan: RoundPlan, checkpoint_directory: Path) -> tuple[float | None, float | None]:
        """Return the held-out scores of the new checkpoint and of the one that it would replace. Higher is better."""
        ...

"""All of a factory's settings. Each field is `[section] name` in funicular.toml and FUNICULAR_SECTION_NAME."""

from pathlib import Path
from typing import Annotated

from msgspec.structs import replace

from ..model_spec import TRAINER_STUDENT
from ..problem import describe_field
from .curriculum import CurriculumSettings
from .feed import FeedSettings
from .models import RoleSettings
from .monitoring import MonitoringSettings
from .pipeline import KafkaSettings, OrderSettings, SolveSettings, SteerSettings
from .prompt import PromptSettings
from .retention import RetentionSettings
from .sandbox import SandboxSettings
from .screening import ScreeningSettings
from .section import PositiveFloat, PositiveInt, SettingsSection
from .seeds import SeedSettings
from .teaching import TeachingSettings
from .training import TrainingSettings

DEFAULT_STUDENT = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXACT_TEACHER = "exact"
TEACHER_ROLES = ("teacher", "solver", "judge", "ranker")
ROLES = ("student", *TEACHER_ROLES)


class Settings(SettingsSection, frozen=True, kw_only=True):
    home: Annotated[str, describe_field("The directory that holds the factory's state")] = ".funicular"
    lake: Annotated[
        str | None, describe_field("A directory or s3:// URI for the Delta tables; by default HOME/lake")
    ] = None
    runtime: Annotated[str | None, describe_field("An existing environment to use as the model runtime")] = None
    rows: Annotated[PositiveInt | None, describe_field("Stop when this many generated rows match [order]")] = None
    minutes: Annotated[PositiveFloat | None, describe_field("Stop this run after this many minutes")] = None
    max_tokens: Annotated[PositiveInt | None, describe_field("Stop at this many tokens, summed over all runs")] = None
    max_cost: Annotated[PositiveFloat | None, describe_field("Stop at this cost, summed over all runs")] = None
    measure: Annotated[bool, describe_field("Only measure missing pass rates of stored problems, then stop")] = False

    student: Annotated[RoleSettings, describe_field(f"Attempts every problem. By default {DEFAULT_STUDENT}")] = (
        RoleSettings()
    )
    teacher: Annotated[RoleSettings, describe_field("Writes problems. By default `exact`: no model")] = RoleSettings()
    solver: Annotated[
        RoleSettings, describe_field("Solves the teacher's problems without seeing the answer. By default the teacher")
    ] = RoleSettings()
    judge: Annotated[RoleSettings, describe_field("Judges solvability and reasoning. By default the teacher")] = (
        RoleSettings()
    )
    ranker: Annotated[RoleSettings, describe_field("Orders problems by difficulty. By default the teacher")] = (
        RoleSettings()
    )

    prompt: Annotated[PromptSettings, describe_field("The student's prompt in attempts, training and exports")] = (
        PromptSettings()
    )
    order: Annotated[OrderSettings, describe_field("Filters on the rows to generate")] = OrderSettings()
    seeds: Annotated[SeedSettings, describe_field("Columns of seed files whose layout is not recognised")] = (
        SeedSettings()
    )
    solve: Annotated[SolveSettings, describe_field("Sampling of the student's attempts")] = SolveSettings()
    steer: Annotated[SteerSettings, describe_field("Limits on parent selection and rewriting")] = SteerSettings()
    feed: Annotated[FeedSettings, describe_field("The feed of a run with --student trainer")] = FeedSettings()
    screening: Annotated[ScreeningSettings, describe_field("Duplicate detection")] = ScreeningSettings()
    teaching: Annotated[TeachingSettings, describe_field("The model teacher and its verification")] = TeachingSettings()
    sandbox: Annotated[SandboxSettings, describe_field("Limits on model-written programs")] = SandboxSettings()
    curriculum: Annotated[CurriculumSettings, describe_field("Ability estimation and problem selection")] = (
        CurriculumSettings()
    )
    training: Annotated[TrainingSettings, describe_field("Training and promotion")] = TrainingSettings()
    monitoring: Annotated[MonitoringSettings, describe_field("Metrics, probes and stalls")] = MonitoringSettings()
    retention: Annotated[RetentionSettings, describe_field("Disk use of the lake and Kafka")] = RetentionSettings()
    kafka: Annotated[KafkaSettings, describe_field("The Kafka connection")] = KafkaSettings()

    def __post_init__(self) -> None:
        if self.solver.temperature == 0:
            raise ValueError("solver.temperature must be above 0: greedy samples are identical, so they cannot vote")

    @property
    def home_path(self) -> Path:
        return Path(self.home).expanduser().resolve()

    @property
    def lake_uri(self) -> str:
        return self.lake or str(self.home_path / "lake")

    @property
    def has_trainer(self) -> bool:
        """Whether the student is an RL trainer, which takes its problems from the feed."""
        return self.student.model == TRAINER_STUDENT

    @property
    def required_attempts(self) -> int | None:
        """The number of attempts required to measure a pass rate, or None if this run needs no pass rates."""
        # `measure` doubles the attempts: with 8, a fifth of problems with a true pass rate of 0.9 measure 0.8 or less.
        if self.measure:
            return self.solve.attempts or 2 * self.solve.max_attempts
        return self.solve.attempts or self.solve.max_attempts if self.order.limits_pass_rate else None

    @property
    def effective_solve(self) -> SolveSettings:
        """The `solve` settings. Early stopping biases pass rates, so it is disabled if this run needs them."""
        return replace(self.solve, attempts=self.required_attempts or self.solve.attempts)

    def resolve_role(self, name: str) -> RoleSettings:
        """Return the settings of role `name` with its default model applied. `model` is None if it has no model."""
        role: RoleSettings = getattr(self, name)
        if name == "student":
            return replace(role, model=role.model or DEFAULT_STUDENT)
        if role.model is None and name != "teacher":
            return role.inherit_model(self.resolve_role("teacher"))
        return replace(role, model=None) if role.model == EXACT_TEACHER else role

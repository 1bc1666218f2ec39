"""The rows of each Delta table. Column names, types and comments are derived from these classes."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal, Self

from msgspec import Struct

from .events import RejectedEvent, encode_event
from .outcomes import Attempt, Diagnosis, RejectionReason, Usage
from .problem import Engine, Problem, Route, describe_field
from .teacher_tasks import AdmittedTask
from .text import compute_hash

FORMAT_VERSION = 1

CreatedAt = Annotated[datetime, describe_field("When the row was written, in UTC")]
UsageColumn = Annotated[tuple[Usage, ...], describe_field("Token usage and cost, by stage and role")]
ProblemId = Annotated[str, describe_field("The id of a row in problems")]


def get_file_name(source: str) -> str:
    """Return the file name in the `source` of a seed or holdout, which is a file name, a comma and a position."""
    return source.rpartition(", ")[0] or source


class ProblemRow(Problem, frozen=True, kw_only=True, omit_defaults=True):
    """One row per curated problem, with its first diagnosis."""

    route: Annotated[Route, describe_field("First diagnosis: up if the student passed, down if it failed, or unknown")]
    pass_rate: Annotated[float | None, describe_field("First diagnosis: fraction of graded attempts that passed")]
    attempts: Annotated[int, describe_field("First diagnosis: number of attempts")]
    checkpoint: Annotated[str, describe_field("First diagnosis: the student checkpoint")]
    created_at: CreatedAt


class QuarantineRow(ProblemRow, frozen=True, kw_only=True, omit_defaults=True):
    """A row moved out of `problems` because it or an ancestor matches a holdout. Removing the holdout restores it."""


class AttemptRow(Attempt, frozen=True, kw_only=True):
    """One row per student response."""

    id: Annotated[str, describe_field("Derived from the diagnosis and the attempt's index, or from a rollout")]
    diagnosis_id: Annotated[str, describe_field("The id of a row in diagnoses")]
    problem_id: ProblemId
    checkpoint: Annotated[str, describe_field("The student checkpoint that responded")]
    grader: Annotated[str, describe_field("The release of Funicular that graded it")]
    created_at: CreatedAt


class DiagnosisRow(Diagnosis, frozen=True, kw_only=True):
    """A problem's route and pool under one checkpoint."""

    id: Annotated[str, describe_field("Derived from the problem, and from its checkpoint or its rollouts")]
    problem_id: ProblemId
    usage: UsageColumn = ()
    created_at: CreatedAt


class RejectRow(Struct, frozen=True, kw_only=True):
    """A problem, or a request for one, that did not become a row of `problems`."""

    id: Annotated[str, describe_field("Derived from the origin and the problem")]
    origin: Annotated[str, describe_field("Id of the rejected request or seed")]
    stage: Annotated[str, describe_field("The stage that rejected it")]
    reason: Annotated[RejectionReason, describe_field("Why it was rejected")]
    detail: Annotated[str, describe_field("The failed check's message")] = ""
    chain_end: Annotated[str | None, describe_field("Why the parent's hardening chain ends here, if it does")] = None
    agent: Annotated[str, describe_field("The agent that received the request")]
    engine: Annotated[Engine | None, describe_field("exact or model; null for a seed")] = None
    parent_id: Annotated[str | None, describe_field("The problem that was being rewritten")] = None
    problem_id: Annotated[str | None, describe_field("Id of the rejected problem; null if none was produced")] = None
    statement: Annotated[str | None, describe_field("Its statement; null if no problem was produced")] = None
    problem: Annotated[str | None, describe_field("The whole problem, as JSON")] = None
    usage: UsageColumn = ()
    created_at: CreatedAt

    @staticmethod
    def compute_id(origin: str, problem: Problem | None) -> str:
        return compute_hash(origin, problem and problem.id)

    @classmethod
    def from_event(cls, event: RejectedEvent, created_at: datetime) -> Self:
        problem = event.problem
        return cls(
            id=cls.compute_id(event.origin, problem),
            origin=event.origin,
            stage=event.stage,
            reason=event.rejection.reason,
            detail=event.rejection.detail,
            chain_end=event.chain_end,
            agent=event.agent,
            engine=event.engine,
            parent_id=event.parent_id,
            problem_id=problem and problem.id,
            statement=problem and problem.statement,
            problem=problem and encode_event(problem).decode(),
            usage=event.usage,
            created_at=created_at,
        )


class SeedRow(Struct, frozen=True, kw_only=True):
    """Every revision of every accepted seed, so that seeds survive the loss of the broker's data."""

    id: Annotated[str, describe_field("The seed's id in problems, once it is stored there")]
    problem: Annotated[str, describe_field("The whole problem, as JSON")]
    created_at: CreatedAt
    origin: Annotated[str | None, describe_field("Ends in .rN for revision N; null for the original")] = None


class HoldoutRow(Struct, frozen=True, kw_only=True):
    """A statement that must stay out of the training data. It has one row for each file that lists it."""

    id: Annotated[str, describe_field("Hash of the normalised statement")]
    statement: Annotated[str, describe_field("The statement as read from the file")]
    source: Annotated[str, describe_field("The holdout's file and row")]
    created_at: CreatedAt


class SplitRow(Struct, frozen=True, kw_only=True):
    """The split of a family that has been trained on, scored on or exported. It never changes."""

    root_id: Annotated[str, describe_field("Id of the family's seed")]
    split: Annotated[Literal["train", "test"], describe_field("train or test")]
    created_at: CreatedAt


class TaskRow(AdmittedTask, frozen=True, kw_only=True):
    """A task that the teacher wrote and that passed admission. It is withdrawn if reviews rejects its first row."""

    problem_id: Annotated[str, describe_field("Id of its first row, from which all its other rows derive")]
    problem: Annotated[str, describe_field("That row, as JSON")]
    created_at: CreatedAt


class ReviewVerdict(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    RELEVEL = "relevel"


class ReviewRow(Struct, frozen=True, kw_only=True):
    """A verdict by a person or a task's check. A rejection withdraws the problem and its descendants permanently."""

    id: Annotated[str, describe_field("Derived from the problem, the verdict and the time")]
    problem_id: ProblemId
    verdict: Annotated[ReviewVerdict, describe_field("accept, reject or relevel")]
    level: Annotated[int | None, describe_field("The level that the reviewer gave or accepted")] = None
    note: Annotated[str, describe_field("The reviewer's comment")] = ""
    engine: Annotated[Engine | None, describe_field("Copied from the problem, which a rejection deletes")] = None
    evidence: Annotated[str | None, describe_field("Copied from the problem; null outside the review sample")] = None
    subject: Annotated[str | None, describe_field("Copied from the problem; null outside the review sample")] = None
    difficulty: Annotated[float | None, describe_field("The problem's difficulty before calibration")] = None
    created_at: CreatedAt

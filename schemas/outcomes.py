"""Results of checks and of the student's attempts."""

from enum import StrEnum
from typing import Annotated

from msgspec import Struct

from .problem import NonNegativeInt, Pool, Probability, Route, describe_field


class Verdict(StrEnum):
    """`UNKNOWN` means "could not check", and never counts as `WRONG`."""

    CORRECT = "correct"
    WRONG = "wrong"
    UNKNOWN = "unknown"


class RejectionReason(StrEnum):
    """Why a problem, or a request for one, was rejected."""

    NO_REWRITE = "no_rewrite"  # the exact engine has no safe rewrite of this parent
    DUPLICATE = "duplicate"
    NEAR_DUPLICATE = "near_duplicate"
    TEMPLATE_CAP = "template_cap"
    HOLDOUT = "holdout"
    WITHDRAWN = "withdrawn"
    SUPERSEDED = "superseded"  # derived from a seed label that a later ingest corrected
    TOO_LARGE = "too_large"
    CUT_OFF = "cut_off"  # the teacher's reply was empty or ran out of tokens
    MALFORMED = "malformed"
    UNSOLVABLE = "unsolvable"
    PROGRAM_FAILED = "program_failed"
    WEAK_TESTS = "weak_tests"
    REFUTED = "refuted"  # blind solutions agree on another answer
    UNVERIFIED = "unverified"  # could not be checked; `funicular retry` verifies it again
    TRIVIAL_TASK = "trivial_task"  # a teacher's task repeats itself, can be guessed, or ignores its complexity
    WRONG_DIRECTION = "wrong_direction"
    TIED = "tied"  # the child had to be harder than its parent, and was ranked equal
    CHECK_FAILED = "check_failed"  # a plug-in `Check` rejected it
    LOST = "lost"  # the sink crashed during the commit, and the broker's data was deleted before the replay
    DEAD_LETTER = "dead_letter"  # records the usage of an event that became a dead letter, which can be replayed


class Rejection(Struct, frozen=True, omit_defaults=True):
    reason: RejectionReason
    detail: str = ""


class Attempt(Struct, frozen=True, kw_only=True, omit_defaults=True):
    response: Annotated[str, describe_field("The student's response, unmodified")]
    verdict: Annotated[Verdict, describe_field("correct, wrong, or unknown where it could not be checked")]
    truncated: Annotated[bool, describe_field("Whether the response reached max_tokens")] = False
    lucky: Annotated[bool, describe_field("Correct answer, but the judge found the reasoning invalid")] = False
    tokens: Annotated[NonNegativeInt, describe_field("Tokens in the response, reasoning included")] = 0
    logprob: Annotated[float | None, describe_field("Mean log-probability per token")] = None


class Diagnosis(Struct, frozen=True, kw_only=True, omit_defaults=True):
    route: Annotated[Route, describe_field("up if the student passed, down if it failed, or unknown")]
    pass_rate: Annotated[Probability | None, describe_field("Fraction of graded attempts that passed")] = None
    attempts: Annotated[NonNegativeInt, describe_field("Number of attempts")] = 0
    checkpoint: Annotated[str, describe_field("The student checkpoint that made the attempts")]
    pool: Annotated[Pool, describe_field("The problem's pool after this diagnosis")]
    failures: Annotated[NonNegativeInt, describe_field("Checkpoints that failed the problem, including this one")] = 0
    agreement: Annotated[Probability | None, describe_field("Similarity of the attempts' steps, 0 to 1")] = None
    confidence: Annotated[Probability | None, describe_field("Mean token probability of the attempts")] = None
    step: Annotated[NonNegativeInt | None, describe_field("For a trainer's rollouts: the trainer's step")] = None
    age_s: Annotated[
        float | None, describe_field("For a trainer's rollouts: seconds in the feed since arrival or the last group")
    ] = None


class Usage(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The model calls, tokens and cost of one role in one stage."""

    stage: str
    role: str
    calls: NonNegativeInt = 0
    prompt_tokens: NonNegativeInt = 0
    completion_tokens: NonNegativeInt = 0
    cost: float = 0.0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            stage=self.stage,
            role=self.role,
            calls=self.calls + other.calls,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            cost=self.cost + other.cost,
        )

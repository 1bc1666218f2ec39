"""The record type of each export format. The fields of these classes define the exported columns.

Missing text is "" and never null, because JSON Lines readers infer a column's type from its first rows.
"""

from msgspec import Struct

from ...schemas.protocols import Message

Conversation = tuple[Message, ...]


class ThinkingMessage(Message, frozen=True):
    thinking: str


class ProblemLabels(Struct, kw_only=True):
    """The columns that every format has for each problem."""

    id: str
    root_id: str
    domain: str
    subject: str
    level: int | None
    difficulty: float | None
    agent: str
    evidence: str
    pass_rate: float | None
    attempts: int
    checkpoint: str
    tests: str
    hint_fraction: float  # 0 for a problem with no hint
    task: str
    complexity: int  # -1 without a task
    checker: str


class SftRecord(ProblemLabels):
    messages: Conversation
    answer: str
    # As stored, whether or not `messages` includes it. A seed reader would take `reasoning` for the solution.
    solver_reasoning: str


class ThinkingSftRecord(SftRecord):
    messages: tuple[ThinkingMessage, ...]  # pyright: ignore[reportIncompatibleVariableOverride]


class RlRecord(ProblemLabels):
    prompt: Conversation
    answer: str
    reasoning_format: str  # of the student, from which the reward functions recognize unfinished reasoning


class DpoRecord(ProblemLabels):
    prompt: Conversation
    chosen: Conversation
    rejected: Conversation
    rejected_truncated: bool  # always false, because truncated attempts are not exported


class ThinkingDpoRecord(DpoRecord):
    chosen: tuple[ThinkingMessage, ...]  # pyright: ignore[reportIncompatibleVariableOverride]
    rejected: tuple[ThinkingMessage, ...]  # pyright: ignore[reportIncompatibleVariableOverride]


class VerlRewardModel(Struct):
    style: str
    ground_truth: str


class VerlExtraInfo(ProblemLabels):
    index: int
    question: str
    answer: str  # for code, the reference program, from which the reward function gets the names under test
    reasoning_format: str


class VerlRecord(Struct):
    data_source: str
    prompt: Conversation
    ability: str
    reward_model: VerlRewardModel
    extra_info: VerlExtraInfo


class ChainRound(ProblemLabels):
    statement: str
    answer: str
    solution: str
    reasoning: str
    strategy: str


class ChainRecord(Struct):
    """A problem and its successive `increase` rewrites. `id` is that of the last round."""

    id: str
    root_id: str
    rounds: tuple[ChainRound, ...]
    chain_end: str

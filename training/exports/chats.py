"""Builds the chat messages of an export, with the student's prompt and in the student's reasoning format."""

from enum import StrEnum

from msgspec import Struct

from ...infra.lake.queries.snapshot import Snapshot
from ...infra.models.profiles.reading import read_profile
from ...processors.student_prompt import build_student_messages
from ...processors.text.reasoning import prepend_reasoning
from ...schemas.model_profile import ReasoningFormat
from ...schemas.model_spec import TRAINER_STUDENT
from ...schemas.problem import Problem
from ...schemas.protocols import Message
from ...schemas.settings import Settings
from ...schemas.settings.prompt import PromptSettings
from .records import Conversation, ThinkingMessage


class ReasoningStyle(StrEnum):
    """How an assistant message holds its reasoning."""

    TAGS = "tags"  # in a think block at the start of `content`
    THINKING = "thinking"  # in the `thinking` field, which the template of gpt-oss requires
    NONE = "none"


class ChatBuilder(Struct, frozen=True):
    prompt: PromptSettings = PromptSettings()
    reasoning_style: ReasoningStyle = ReasoningStyle.NONE
    reasoning_format: ReasoningFormat = ReasoningFormat.UNKNOWN

    def build_prompt(self, problem: Problem) -> Conversation:
        return build_student_messages(problem.statement, problem.domain, self.prompt)

    def build_reply(self, text: str, reasoning: str) -> Conversation:
        if self.reasoning_style is ReasoningStyle.THINKING:
            return (ThinkingMessage("assistant", text, reasoning),)
        has_think_block = self.reasoning_style is ReasoningStyle.TAGS
        return (Message("assistant", prepend_reasoning(reasoning, text) if has_think_block else text),)

    def build_conversation(self, problem: Problem, text: str, reasoning: str) -> Conversation:
        """Return the prompt and the reply. All messages have the same fields, as JSON Lines readers require."""
        prompt = self.build_prompt(problem)
        if self.reasoning_style is ReasoningStyle.THINKING:
            prompt = tuple(ThinkingMessage(message.role, message.content, "") for message in prompt)
        return prompt + self.build_reply(text, reasoning)


def read_student_format(settings: Settings, snapshot: Snapshot) -> ReasoningFormat:
    """Return the reasoning format of the snapshot's student, without downloading its files."""
    weights = settings.training.student_base or snapshot.student.model
    if weights and weights != TRAINER_STUDENT:
        return read_profile(weights, settings.student).reasoning
    return settings.student.reasoning or ReasoningFormat.UNKNOWN


def choose_reasoning_style(reasoning_format: ReasoningFormat, snapshot: Snapshot) -> ReasoningStyle:
    """Return the style for `reasoning_format`, or if that is unknown, for the attempts of the snapshot's student."""
    if reasoning_format is ReasoningFormat.HARMONY:
        return ReasoningStyle.THINKING
    if reasoning_format is ReasoningFormat.UNKNOWN:
        return ReasoningStyle.TAGS if snapshot.has_reasoning_attempt() else ReasoningStyle.NONE
    return ReasoningStyle.NONE if reasoning_format is ReasoningFormat.NONE else ReasoningStyle.TAGS

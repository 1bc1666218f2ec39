"""Separates a completion's reasoning from its text, whichever format the model and its backend use."""

import re

from msgspec.structs import replace

from ...schemas.model_profile import ReasoningFormat
from ...schemas.protocols import Completion, FinishReason
from ...schemas.reasoning import THINK_END_TAG, THINK_START_TAG
from ...schemas.text import MAX_REPLY_CHARS, sanitize_text

_MAX_CHARS_PER_TOKEN = 16
_THINK_START = re.compile(rf"\s*{THINK_START_TAG}")
# The markers of gpt-oss lose their special tokens if the server skips those.
_HARMONY_START = re.compile(r"\s*<\|channel\|>(?:analysis<\|message\|>|(?=final))|analysis(?=[A-Z])")
_HARMONY_FINAL = re.compile(r"(?:<\|end\|><\|start\|>assistant)?<\|channel\|>final<\|message\|>|assistantfinal")


def detect_reasoning_format(completion: Completion) -> ReasoningFormat:
    """Return the format of a backend's completion, which is `UNKNOWN` if it shows no reasoning."""
    if completion.reasoning:
        return ReasoningFormat.OTHER
    if _THINK_START.match(completion.text):
        return ReasoningFormat.THINK
    if _HARMONY_START.match(completion.text):
        return ReasoningFormat.HARMONY
    is_opened_by_prompt = THINK_END_TAG in completion.text and THINK_START_TAG not in completion.text
    return ReasoningFormat.THINK_OPEN if is_opened_by_prompt else ReasoningFormat.UNKNOWN


def normalize_completion(completion: Completion, starts_in_reasoning: bool = False, max_tokens: int = 0) -> Completion:
    """Separate the reasoning from the text unless the backend has done so, then sanitize and truncate both.

    With `starts_in_reasoning`, a text that never closes the reasoning block is all reasoning.
    """
    text, reasoning = completion.text, completion.reasoning
    if not reasoning:
        reasoning, text = _split_reasoning(text, starts_in_reasoning)
    max_chars = max(MAX_REPLY_CHARS, _MAX_CHARS_PER_TOKEN * max_tokens)
    return replace(
        completion,
        text=sanitize_text(text[:max_chars]),
        reasoning=sanitize_text(reasoning[: max(0, max_chars - len(text))]),
        finish=FinishReason.LENGTH if len(text) + len(reasoning) > max_chars else completion.finish,
    )


def _split_reasoning(text: str, starts_in_reasoning: bool) -> tuple[str, str]:
    if start := _HARMONY_START.match(text):
        final = _HARMONY_FINAL.search(text, start.end() if "analysis" in start[0] else 0)
        return (text[start.end() : final.start()], text[final.end() :]) if final else (text[start.end() :], "")
    reasoning, end_tag, answer = text.partition(THINK_END_TAG)
    if end_tag or starts_in_reasoning or _THINK_START.match(text):
        return reasoning.strip().removeprefix(THINK_START_TAG).lstrip(), answer.lstrip()
    return "", text

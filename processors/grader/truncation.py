"""Detects a trainer's completions that ended inside reasoning that the prompt opened.

Such a completion has no tag, so the grader alone would take a guess in its reasoning for the final answer.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ...schemas.model_profile import ReasoningFormat
from ...schemas.reasoning import THINK_END_TAG
from ..text.reasoning import ends_in_start_tag
from .messages import Conversation, get_message_text

_MIN_TOKEN_LIMIT = 128  # the longest completion of a batch is not suspected of truncation if it is shorter


def find_unfinished(completions: Sequence[Conversation], columns: Mapping[str, Any]) -> list[bool]:
    """Return for each completion whether it has no final answer, according to a reward function's `columns`.

    The evidence is a `truncated` flag, TRL's `completion_ids`, a rendered prompt that ends in `<think>`, or a
    `reasoning_format` of "think_open", which can be one value or one for each completion.
    """
    count = len(completions)
    formats = columns.get("reasoning_format")
    formats = [formats] * count if formats is None or isinstance(formats, str) else formats
    prompts = columns.get("prompts")
    truncated_flags = columns.get("truncated")
    if truncated_flags is None:
        truncated_flags = _detect_truncation(columns.get("completion_ids"), count)
    rows = zip(completions, [""] * count if prompts is None else prompts, formats, truncated_flags, strict=True)
    return [
        (bool(is_truncated) or reasoning_format == ReasoningFormat.THINK_OPEN or _opens_reasoning(prompt))
        and not _has_closed_reasoning(completion)
        for completion, prompt, reasoning_format, is_truncated in rows
    ]


def _detect_truncation(token_lists: Sequence[Sequence[int]] | None, count: int) -> list[bool]:
    """Flag each completion of maximum length that does not end in a token with which a shorter one ends."""
    max_length = 0 if token_lists is None else max(map(len, token_lists), default=0)
    if token_lists is None or max_length < _MIN_TOKEN_LIMIT:
        return [False] * count
    last_tokens = [int(tokens[-1]) if len(tokens) else -1 for tokens in token_lists]
    if len(set(last_tokens)) == 1:
        return [False] * count
    end_tokens = {token for token, tokens in zip(last_tokens, token_lists, strict=True) if len(tokens) < max_length}
    return [token not in end_tokens for token in last_tokens]


def _opens_reasoning(prompt: Conversation) -> bool:
    return isinstance(prompt, str) and ends_in_start_tag(prompt)


def _has_closed_reasoning(completion: Conversation) -> bool:
    """Return whether the text closes a reasoning block, or the trainer has moved the reasoning to its own field."""
    if not isinstance(completion, str) and any(
        field in message for message in completion for field in ("reasoning_content", "thinking")
    ):
        return True
    return THINK_END_TAG in get_message_text(completion, "assistant")

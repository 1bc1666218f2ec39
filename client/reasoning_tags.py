"""Restores the `<think>` that a chat template puts in the prompt, so that unclosed reasoning earns no reward."""

from collections.abc import Sequence
from typing import Any

from ..processors.text.reasoning import prepend_start_tag
from ..schemas.reasoning import THINK_END_TAG


def restore_reasoning_tags(text: str, token_ids: Sequence[int], tokenizer: Any) -> str:
    """Return `text`, the trainer's decoding of `token_ids`, with its tags. The prompt must end in `<think>`."""
    if THINK_END_TAG not in text:  # a trainer removes it if it is a special token, or if the block is empty
        reasoning, end_tag, _ = tokenizer.decode(token_ids).partition(THINK_END_TAG)
        if end_tag:
            text = reasoning + end_tag + text.removeprefix(reasoning)
    return prepend_start_tag(text)

"""Separation of a model's reasoning from its final reply."""

import re

from ...schemas.reasoning import THINK_END_TAG, THINK_START_TAG
from .special_tokens import strip_special_tokens

_REASONING_TAG = re.compile(
    r"<\|?(?P<closing>/|end_(?:of_)?)?(?:begin_of_|start_|seed:|mm:)?"
    r"(?:think(?:ing)?|thoughts?|reasoning|scratchpad|working_out)\|?>",
    re.I,
)
# Start markers that are not XML-style tags, each mapped to its end marker. The markers of gpt-oss lose their brackets
# when the decoder skips special tokens.
_REASONING_MARKERS = {
    "<|channel|>analysis": "<|channel|>final",
    "<|channel|>commentary": "<|channel|>final",
    "assistantanalysis": "assistantfinal",
    "<|channel>thought": "<channel|>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
}
_MARKER_HINTS = ("channel", "assistant", "THINK]", "◁")  # every marker contains one of these
_BARE_ANALYSIS_CHANNEL = re.compile(r"\s*analysis(?!:| of\b)")


def prepend_reasoning(reasoning: str, text: str) -> str:
    """Return `text` preceded by `reasoning` in a think block, or `text` alone if `reasoning` is empty."""
    return f"{THINK_START_TAG}\n{reasoning}\n{THINK_END_TAG}\n\n{text}" if reasoning else text


def ends_in_start_tag(prompt: str) -> bool:
    """Return whether the rendered `prompt` opens a think block, so that its completion starts inside the reasoning."""
    return prompt.rstrip().endswith(THINK_START_TAG)


def prepend_start_tag(completion: str) -> str:
    """Return `completion` with the `<think>` in which its prompt ends, unless it repeats that tag."""
    return completion if completion.lstrip().startswith(THINK_START_TAG) else f"{THINK_START_TAG}\n{completion}"


def strip_think_block(text: str) -> str:
    """Return the text after the last `</think>`, up to any unclosed `<think>`.

    The start tag is optional, because a chat template may have put it in the prompt.
    """
    return _strip_block(text, THINK_START_TAG, THINK_END_TAG)


def strip_solution_reasoning(solution: str) -> str:
    """Remove the reasoning from a data set's solution, which may use think tags or `<|begin_of_thought|>`."""
    return _strip_block(strip_think_block(solution), "<|begin_of_thought|>", "<|end_of_thought|>")


def strip_reasoning(response: str) -> str | None:
    """Return the text after the last reasoning block of any known format, without special tokens.

    Return None if a block is unclosed.
    """
    tags = list(_REASONING_TAG.finditer(response)) if "<" in response else []
    if tags and not tags[-1]["closing"]:
        return None
    start = tags[-1].end() if tags else 0
    has_marker = any(response.find(hint, start) >= 0 for hint in _MARKER_HINTS)
    for marker in set(_REASONING_MARKERS.values()) if has_marker else ():
        if (index := response.rfind(marker, start)) >= 0:
            start = index + len(marker)
    text = response[start:]
    if tags and not text.strip() and not tags[0]["closing"]:  # the answer may precede the reasoning
        return response[: tags[0].start()] if response.startswith("<answer>") else ""
    if has_marker and any(marker in text for marker in _REASONING_MARKERS):
        return None
    if not start and _BARE_ANALYSIS_CHANNEL.match(text):
        return None
    return strip_special_tokens(text)


def _strip_block(text: str, start_tag: str, end_tag: str) -> str:
    return text.rpartition(end_tag)[2].partition(start_tag)[0]

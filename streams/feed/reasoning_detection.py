"""Infers from a request's rollouts that the trainer's chat template opens `<think>` in the prompt.

Only the request is used, so that a repeated request gets the same rewards from every worker.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from ...processors.text.reasoning import prepend_start_tag
from ...schemas.reasoning import THINK_END_TAG, THINK_START_TAG
from .messages import Rollout


def restore_start_tags(rollouts: Sequence[Rollout]) -> Sequence[Rollout]:
    """Prepend `<think>` to all `rollouts` if at least half of the untruncated ones have `</think>` and no `<think>`."""
    completions = [rollout.completion for rollout in rollouts if not rollout.truncated]
    unopened_count = sum(THINK_END_TAG in text and THINK_START_TAG not in text for text in completions)
    if not unopened_count or 2 * unopened_count < len(completions):
        return rollouts
    return [replace(rollout, completion=prepend_start_tag(rollout.completion)) for rollout in rollouts]

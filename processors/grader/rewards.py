"""The maths grader as a reward function for reinforcement learning."""

from collections.abc import Sequence
from typing import Any

from ...schemas.outcomes import Verdict
from .grading import grade
from .messages import Conversation, get_message_text
from .truncation import find_unfinished


def score_math_completion(reference: str | float, completion: Conversation, prompt: Conversation = "") -> float:
    """Return 1.0 if `completion` is correct, else 0.0. The last user message of `prompt` is the question."""
    verdict = grade(str(reference), get_message_text(completion, "assistant"), get_message_text(prompt, "user"))
    return float(verdict is Verdict.CORRECT)


def reward(completions: Sequence[Conversation], answer: Sequence[str | float], **columns: Any) -> list[float]:
    """Score a batch of maths rows, with the signature of a TRL reward function.

    Completions and `prompts` are strings or lists of chat messages. Raise ValueError if the batch has a code row.
    """
    if "code" in (columns.get("domain") or ()) or any(columns.get("tests") or ()):
        raise ValueError(
            "funicular.processors.grader.reward grades maths only, and this batch has a code row (domain='code' or "
            "non-empty tests). Use funicular.client.reward, which grades both, or export with --domain math."
        )
    reject_checker_rows(columns.get("checker"))
    prompts = columns.get("prompts") or [""] * len(completions)
    scores = [score_math_completion(*row) for row in zip(answer, completions, prompts, strict=True)]
    unfinished_flags = find_unfinished(completions, columns)
    return [0.0 if is_unfinished else score for score, is_unfinished in zip(scores, unfinished_flags, strict=True)]


def reject_checker_rows(checkers: Sequence[str | None] | None) -> None:
    """Raise ValueError if a row has a `checker`: a comparison with its `answer` would fail other valid answers."""
    if checkers is not None and any(checkers):
        raise ValueError(
            "this batch has a row with a `checker`, which has several valid answers, and only its task can grade it. "
            "Filter out the rows whose `checker` is set, as `funicular export --format rl` does."
        )

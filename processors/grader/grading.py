"""The grader's entry points, in blocking and asynchronous forms."""

from collections.abc import Callable
from functools import lru_cache

from ...schemas.outcomes import Verdict
from .comparison.text_comparison import compare_texts
from .evaluation.time_budget import BudgetExceededError, TimeBudget
from .extraction.extractor import extract_answer
from .question import Question

_MAX_INLINE_RESPONSE_CHARS = 8000

_get_question = lru_cache(maxsize=64)(Question)  # all attempts at a problem share one analysis of its question


def grade(reference: str, response: str, question: str | None = None) -> Verdict:
    """Compare the final answer of `response` with `reference`.

    Return `WRONG` if `response` has no final answer, and `UNKNOWN` if its answer cannot be compared.
    """
    answer = final_answer(response, question)
    return Verdict.WRONG if answer is None else compare(reference, answer, question)


def final_answer(response: str, question: str | None = None) -> str | None:
    """Return the final answer of `response`, or None if it is missing, negated, retracted or truncated.

    Competing answers are returned together, as in `9 or 10`.
    """
    return extract_answer(response, _get_question(question))


def compare(reference: str, answer: str, question: str | None = None) -> Verdict:
    """Compare an already extracted `answer` with `reference`. Return `UNKNOWN` if the CPU time limit is reached."""
    try:
        return compare_texts(reference, answer, _get_question(question), TimeBudget())
    except BudgetExceededError:
        return Verdict.UNKNOWN


async def agrade(reference: str, response: str, question: str | None = None) -> Verdict:
    """Run `grade` on the event loop, or in a thread if `response` is long or the comparison is expensive."""
    if len(response) > _MAX_INLINE_RESPONSE_CHARS:
        return await _run_in_thread(grade, reference, response, question)
    answer = final_answer(response, question)
    return Verdict.WRONG if answer is None else await acompare(reference, answer, question)


async def acompare(reference: str, answer: str, question: str | None = None) -> Verdict:
    """Run `compare` on the event loop, and again in a thread if it exceeds the inline time budget."""
    try:
        return compare_texts(reference, answer, _get_question(question), TimeBudget(inline=True))
    except BudgetExceededError:
        return await _run_in_thread(compare, reference, answer, question)


async def _run_in_thread(function: Callable[..., Verdict], *arguments: str | None) -> Verdict:
    import asyncio  # imported lazily to keep it out of the start-up time of `funicular grade`

    return await asyncio.to_thread(function, *arguments)

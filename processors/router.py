"""Derive the route, pool and diagnosis of a problem from the student's attempts."""

import asyncio
import math
import re
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from msgspec.structs import replace

from ..schemas.events import AttemptedEvent
from ..schemas.outcomes import Attempt, Diagnosis, Verdict
from ..schemas.problem import Domain, Pool, Problem, Route
from ..schemas.settings.pipeline import SolveSettings
from .teacher import Judge

MAX_MISTAKE_CHARS = 6_000
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
# Replaces each ASCII character that cannot be part of a number with a space.
_NUMBER_BYTES_TABLE = bytes(byte if byte > 127 or byte in b".0123456789" else ord(" ") for byte in range(256))


def compute_pass_rate(attempts: Sequence[Attempt]) -> float | None:
    """Return the fraction of graded attempts that are correct, or None if none was graded."""
    correct_flags = [attempt.verdict == Verdict.CORRECT for attempt in attempts if attempt.verdict != Verdict.UNKNOWN]
    return fmean(correct_flags) if correct_flags else None


def decide_route(attempts: Sequence[Attempt]) -> Route:
    """Return UP if passes outnumber failures, else DOWN, or UNKNOWN if ungraded attempts could change that."""
    verdicts = [attempt.verdict for attempt in attempts]
    pass_margin = verdicts.count(Verdict.CORRECT) - verdicts.count(Verdict.WRONG)
    ungraded_count = verdicts.count(Verdict.UNKNOWN)
    if pass_margin - ungraded_count > 0:
        return Route.UP
    return Route.DOWN if verdicts and pass_margin + ungraded_count <= 0 else Route.UNKNOWN


def is_length_limited(attempts: Sequence[Attempt]) -> bool:
    """Return whether the route is DOWN, and would be UP if the truncated attempts had passed."""
    untruncated_attempts = [
        replace(attempt, verdict=Verdict.CORRECT) if attempt.truncated else attempt for attempt in attempts
    ]
    return decide_route(attempts) == Route.DOWN and decide_route(untruncated_attempts) == Route.UP


def diagnose_attempts(event: AttemptedEvent, settings: SolveSettings) -> Diagnosis:
    """Return the route, pass rate and next pool of the problem in `event`."""
    candidate, attempts = event.candidate, event.attempts
    route = decide_route(attempts)
    failure_count = candidate.failures + (route == Route.DOWN)
    pool = candidate.pool or candidate.problem.pool
    if pool == Pool.VALIDATION and route == Route.UP:
        pool = Pool.RETIRED
    elif pool == Pool.VALIDATION and failure_count > settings.max_failures:
        pool = Pool.TRAIN
    logprobs = [attempt.logprob for attempt in attempts if attempt.logprob is not None]
    return Diagnosis(
        route=route,
        pass_rate=compute_pass_rate(attempts),
        attempts=len(attempts),
        checkpoint=event.checkpoint,
        pool=pool,
        failures=failure_count,
        # A group is large enough for its pass rate alone, and comparing its pairs would take longer than grading it.
        agreement=None if event.group else _compute_agreement(candidate.problem, attempts),
        confidence=math.exp(min(0.0, fmean(logprobs))) if logprobs else None,
        step=event.group.step if event.group else None,
        age_s=event.group.age_s if event.group else None,
    )


def select_mistake(attempts: Sequence[Attempt]) -> str | None:
    """Return the end of the shortest failed response, preferring untruncated ones, for a teacher's prompt."""
    failed_attempts = [attempt for attempt in attempts if attempt.verdict == Verdict.WRONG and attempt.response]
    shortest_attempt = min(
        failed_attempts, key=lambda attempt: (attempt.truncated, len(attempt.response)), default=None
    )
    return shortest_attempt and shortest_attempt.response[-MAX_MISTAKE_CHARS:]


def is_judge_needed(problem: Problem, attempts: Sequence[Attempt], settings: SolveSettings) -> bool:
    """Return whether a judge's verdict could change the route."""
    route = decide_route(attempts)
    if route == Route.UNKNOWN:
        return any(_has_ungraded_answer(problem, attempt) for attempt in attempts)
    return route == Route.UP and _should_judge_reasoning(problem, settings)


async def judge_attempts(
    problem: Problem, attempts: Sequence[Attempt], judge: Judge, settings: SolveSettings
) -> tuple[Attempt, ...]:
    """Return `attempts` with ungraded answers judged, and correct answers with wrong reasoning marked wrong."""

    async def judge_attempt(attempt: Attempt) -> Attempt:
        if _has_ungraded_answer(problem, attempt):
            attempt = replace(attempt, verdict=await judge.grade_answer(problem, attempt.response))
        should_check_reasoning = attempt.verdict == Verdict.CORRECT and _should_judge_reasoning(problem, settings)
        if should_check_reasoning and await judge.grade_reasoning(problem, attempt.response) == Verdict.WRONG:
            return replace(attempt, verdict=Verdict.WRONG, lucky=True)
        return attempt

    return tuple(await asyncio.gather(*map(judge_attempt, attempts)))


def _has_ungraded_answer(problem: Problem, attempt: Attempt) -> bool:
    # A judge compares with the reference, so it would reject a valid construction that differs from ours.
    is_comparable = problem.domain == Domain.MATH and problem.checker is None
    return is_comparable and attempt.verdict == Verdict.UNKNOWN and bool(attempt.response)


def _should_judge_reasoning(problem: Problem, settings: SolveSettings) -> bool:
    return problem.domain == Domain.MATH and (problem.graph is None or settings.judge_exact_rows)


def _compute_agreement(problem: Problem, attempts: Sequence[Attempt]) -> float | None:
    """Return the mean pairwise Jaccard similarity of the attempts' numbers, excluding those in the statement."""
    if problem.domain != Domain.MATH or len(attempts) < 2:
        return None
    statement_numbers = _find_numbers(problem.statement)
    number_sets = [_find_numbers(attempt.response) - statement_numbers for attempt in attempts]
    return fmean(_compute_jaccard_similarity(first, second) for first, second in combinations(number_sets, 2))


def _compute_jaccard_similarity(first: set[str], second: set[str]) -> float:
    shared_count = len(first & second)
    return shared_count / (len(first) + len(second) - shared_count or 1)


def _find_numbers(text: str) -> set[str]:
    """Return the distinct numbers in `text`. Filtering first is several times faster on a long response."""
    fragments = set(text.encode(errors="replace").translate(_NUMBER_BYTES_TABLE).split())
    return set(_NUMBER.findall(b" ".join(fragments).decode()))

"""Evaluates a model on problems, and reports pass@k with confidence intervals."""

import asyncio
import logging
import math
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from ..infra.lake import Lake
from ..infra.lake.queries.students import StudentHistory, normalize_model_name
from ..infra.models import ModelManager
from ..infra.sandbox import WasmSandbox
from ..processors.attempt_grading import grade_attempt
from ..processors.statistics import compute_wilson_interval
from ..processors.student_prompt import build_student_messages
from ..schemas.checkpoints import CheckpointKind, CheckpointRow
from ..schemas.errors import ServiceUnavailableError
from ..schemas.model_profile import ReasoningFormat
from ..schemas.outcomes import Attempt, Verdict
from ..schemas.problem import Problem
from ..schemas.protocols import CompletionRequest
from ..schemas.settings import Settings
from ..schemas.text import derive_random_seed
from .registry import get_model_name

log = logging.getLogger(__name__)

_PROBLEMS_PER_LOG_LINE = 100


class EvaluationResult(Struct, frozen=True):
    """A problem with the student's graded attempts at it."""

    problem: Problem
    attempts: tuple[Attempt, ...]

    def count_attempts(self, verdict: Verdict) -> int:
        return sum(attempt.verdict == verdict for attempt in self.attempts)


class Score(Struct, frozen=True, kw_only=True):
    """The pass@k of a group of problems. `funicular eval --json` prints these fields."""

    group: str
    k: int
    problems: int
    rate: float
    low: float  # the bounds of the 95% interval
    high: float
    ungraded: int  # attempts that count as failures in `rate` and `low`, and as passes in `high`
    truncated: int  # attempts that reached the token limit


async def find_student_checkpoint(lake: Lake, settings: Settings) -> CheckpointRow | None:
    """Return the checkpoint that a run with `settings` would use, or None for the base model."""
    model_name = get_model_name(settings, "student")
    if not model_name:
        async with ModelManager(settings) as models:
            student = await models.open_model("student")
            assert student is not None
            model_name = student.name
    checkpoint = StudentHistory(lake).find_last_promoted(CheckpointKind.STUDENT, normalize_model_name(model_name))
    return checkpoint if checkpoint and checkpoint.path else None


async def evaluate(
    settings: Settings, problems: Sequence[Problem], checkpoint: CheckpointRow | None = None, samples: int = 1
) -> list[EvaluationResult]:
    """Sample and grade `samples` attempts at each problem by the student, with `checkpoint` loaded if it is given.

    A single sample uses greedy decoding only if the model is known not to reason, because greedy reasoning repeats
    itself until the token limit. The results are in the order of `problems`.
    """
    async with ModelManager(settings) as models, WasmSandbox(settings.sandbox) as sandbox:
        student = await models.open_model("student")
        assert student is not None
        if checkpoint:
            await student.switch_checkpoint(checkpoint.id, checkpoint.path)
        semaphore = asyncio.Semaphore(max(1, 2 * student.concurrency // samples))
        is_greedy = samples == 1 and student.profile.reasoning is ReasoningFormat.NONE
        completed_count = 0

        async def evaluate_problem(problem: Problem) -> EvaluationResult:
            nonlocal completed_count
            request = CompletionRequest(
                messages=build_student_messages(problem.statement, problem.domain, settings.prompt),
                seed=derive_random_seed(problem.id, settings.training.seed),
                n=samples,
                temperature=0.0 if is_greedy else None,
            )
            async with semaphore:
                completions = await student.complete(request)
            attempts = tuple([await grade_attempt(problem, completion, sandbox) for completion in completions])
            completed_count += 1
            if completed_count % _PROBLEMS_PER_LOG_LINE == 0:
                log.info("Scored %d of %d problems", completed_count, len(problems))
            return EvaluationResult(problem, attempts)

        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(evaluate_problem(problem)) for problem in problems]
        except* ServiceUnavailableError as errors:
            raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


def estimate_pass_at_k(k: int, sample_count: int, pass_count: int) -> float:
    """Return the probability that `k` samples, drawn without replacement from `sample_count`, include a pass."""
    return 1 - math.comb(sample_count - pass_count, k) / math.comb(sample_count, k)


def score(results: Sequence[EvaluationResult], k: int = 1, group: str = "all") -> Score:
    """Return the mean pass@k of `results`, labelled `group`, with a Wilson interval over the problems."""

    def sum_pass_at_k(*passing_verdicts: Verdict) -> float:
        return math.fsum(
            estimate_pass_at_k(k, len(result.attempts), sum(map(result.count_attempts, passing_verdicts)))
            for result in results
        )

    pass_count = sum_pass_at_k(Verdict.CORRECT)
    return Score(
        group=group,
        k=k,
        problems=len(results),
        rate=pass_count / len(results),
        low=compute_wilson_interval(pass_count, len(results))[0],
        high=compute_wilson_interval(sum_pass_at_k(Verdict.CORRECT, Verdict.UNKNOWN), len(results))[1],
        ungraded=sum(result.count_attempts(Verdict.UNKNOWN) for result in results),
        truncated=sum(attempt.truncated for result in results for attempt in result.attempts),
    )


def breakdown(results: Sequence[EvaluationResult], ks: Sequence[int]) -> list[Score]:
    """Return pass@k for each k in `ks`: overall, then by subject and by level where `results` has more than one."""
    results_by_subject = defaultdict[str, list[EvaluationResult]](list)
    results_by_level = defaultdict[int, list[EvaluationResult]](list)
    for result in results:
        results_by_subject[result.problem.subject.value].append(result)
        results_by_level[result.problem.level or 0].append(result)
    groups = {"all": list(results)}
    if len(results_by_subject) > 1:
        groups |= sorted(results_by_subject.items())
    if len(results_by_level) > 1:
        groups |= {f"level {level or 'unknown'}": results_by_level[level] for level in sorted(results_by_level)}
    return [score(group_results, k, group) for group, group_results in groups.items() for k in ks]

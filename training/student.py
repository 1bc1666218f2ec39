"""The student's training job: SFT on worked solutions, or GRPO with the grader as the reward function."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ..infra.lake import Lake
from ..infra.sandbox import WasmSandbox
from ..processors.attempt_grading import grade_attempt
from ..processors.student_prompt import build_student_messages
from ..schemas.outcomes import Verdict
from ..schemas.problem import Domain, Problem
from ..schemas.protocols import Completion, Sandbox
from ..schemas.settings import ROLES, RoleSettings, Settings
from ..schemas.settings.training import TrainingMethod
from .devices import create_scoring_role
from .evaluation import evaluate, score
from .event_loop import open_event_loop
from .exports.guessing import can_be_guessed
from .feed_round import read_next_feed_step, train_on_feed
from .plan import Metrics, RoundData, RoundPlan
from .pools import attach_reasoning, read_pools, sample_batch
from .profiles import get_tiers, read_profiled_model
from .ranks import call_on_all_ranks
from .reference_completion import build_example, build_reference_completion
from .rollouts import GrpoRunner
from .trainer_inputs import ProfiledModel

log = logging.getLogger(__name__)

_CHARACTERS_PER_TOKEN = 3
_TOKEN_BUDGET_FACTOR = 2  # a budget must be at least this multiple of the known solution's token count


class StudentJob:
    """The `TrainingJob` of the student. Its score is accuracy on held-out rows."""

    def __init__(self, settings: Settings, lake: Lake) -> None:
        self._settings = settings
        self._lake = lake

    def select_batch(self, version: int, training_counts: Mapping[str, int], random_seed: int) -> RoundData:
        pools, training = read_pools(self._lake, self._settings, version), self._settings.training
        if self._settings.has_trainer and training.method == TrainingMethod.GRPO:
            return RoundData(rows=[], held_out=pools.held_out, first_feed_step=read_next_feed_step(self._lake))
        candidates = [row for row in pools.rows if _is_trainable(row.problem, training.method)]
        rows = sample_batch(pools, candidates, training, training_counts, random_seed)
        return RoundData(rows=attach_reasoning(self._lake, rows), held_out=pools.held_out)

    def fit_model(self, plan: RoundPlan, work_directory: Path) -> tuple[Path, Metrics]:
        if plan.batch.first_feed_step is not None:
            return train_on_feed(self._settings, plan.initial_weights, plan.batch.first_feed_step, work_directory)
        problems = [row.problem for row in plan.batch.rows]
        return fit_student(self._settings, plan.initial_weights, problems, work_directory)

    def compute_scores(self, plan: RoundPlan, checkpoint_directory: Path) -> tuple[float, float]:
        def measure_accuracy(weights: str) -> float:
            student = create_scoring_role(self._settings, "student", weights)
            # The other roles are not used, so their GPUs and serving settings must not apply.
            settings = replace(self._settings, **dict.fromkeys(ROLES, RoleSettings()) | {"student": student})
            result = score(asyncio.run(evaluate(settings, [row.problem for row in plan.batch.held_out])))
            if result.truncated:
                log.info("%s reached student.max_tokens on %d of %d rows", weights, result.truncated, result.problems)
            return result.rate

        return measure_accuracy(str(checkpoint_directory)), measure_accuracy(plan.initial_weights)


def fit_student(settings: Settings, weights: str, problems: Sequence[Problem], folder: Path) -> tuple[Path, Metrics]:
    """Train `weights` on exactly `problems`, resuming from any trainer state in the work directory `folder`.

    Return the output directory, which is inside `folder`, and the metrics. SFT skips problems with no worked solution.
    """
    model = read_profiled_model(settings, "student", weights)
    if settings.training.method == TrainingMethod.GRPO:
        return _train_tiers(settings, model, problems, folder)
    examples = [example for problem in problems if (example := build_example(problem, settings.prompt)).completion]
    return call_on_all_ranks(settings, "sft:train_sft", model, examples, settings.training, folder)


def group_by_token_budget(
    problems: Sequence[Problem], budgets: Sequence[int], needs_reasoning: bool = False
) -> dict[int, list[Problem]]:
    """Group `problems` by the smallest sufficient budget, in ascending order and without empty groups.

    A problem gets the largest budget if none is sufficient, or if its solution length is unknown. With
    `needs_reasoning`, only a solution that has reasoning indicates the length.
    """
    problems_by_budget = defaultdict[int, list[Problem]](list)
    for problem in problems:
        token_count = (
            problem.reasoning_tokens or len(build_reference_completion(problem) or "") // _CHARACTERS_PER_TOKEN
        )
        if needs_reasoning and not (problem.reasoning and problem.reasoning_tokens):
            token_count = 0
        sufficient_budgets = [budget for budget in budgets if 0 < _TOKEN_BUDGET_FACTOR * token_count <= budget]
        problems_by_budget[min(sufficient_budgets, default=max(budgets))].append(problem)
    return dict(sorted(problems_by_budget.items()))


def _train_tiers(
    settings: Settings, model: ProfiledModel, problems: Sequence[Problem], work_directory: Path
) -> tuple[Path, Metrics]:
    """Run GRPO on each tier in ascending order, from the output of the previous one."""
    budgets = get_tiers(settings.training, model.profile)
    output_directory, metrics = Path(model.weights), Metrics()
    with open_event_loop() as (runner, exit_stack):
        sandbox = runner.run(exit_stack.enter_async_context(WasmSandbox(settings.sandbox)))
        grpo = GrpoRunner(settings, "student", runner, exit_stack)
        for budget, tier in group_by_token_budget(problems, budgets, model.profile.is_reasoning_model).items():
            prompts = [build_student_messages(problem.statement, problem.domain, settings.prompt) for problem in tier]
            output_directory, tier_metrics = grpo.train_policy(
                model, prompts, partial(_compute_rewards, tier, sandbox), budget, work_directory / f"tier-{budget}"
            )
            model = replace(model, weights=str(output_directory))
            metrics |= {f"tier_{budget}_{name}": value for name, value in tier_metrics.items()}
    return output_directory, metrics


async def _compute_rewards(
    problems: Sequence[Problem], sandbox: Sandbox, indexes: list[int], completions: list[Completion]
) -> list[float]:
    """Return 1 if correct, else 0. An ungradable completion gets 0, so evading the grader is not rewarded."""
    pairs = zip(indexes, completions, strict=True)
    attempts = await asyncio.gather(*(grade_attempt(problems[index], reply, sandbox) for index, reply in pairs))
    return [float(attempt.verdict is Verdict.CORRECT) for attempt in attempts]


def _is_trainable(problem: Problem, method: TrainingMethod) -> bool:
    """Return whether `problem` has a worked solution (SFT), or an answer that cannot be guessed (GRPO)."""
    if method == TrainingMethod.SFT:
        # A hinted row would repeat the solution of its unhinted ancestor, and teach the student to copy its prompt.
        return problem.hint_fraction is None and build_reference_completion(problem) is not None
    return problem.domain == Domain.CODE or not can_be_guessed(problem.statement, problem.answer)

"""The generator's training job: GRPO on boundary instances, with a model teacher's prompt and parser.

A boundary instance is a problem that a model teacher failed to make harder. A probe is a held-out row that is used to
estimate the gain: how much training on a generated problem would improve the student.
"""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from random import Random
from statistics import fmean

from msgspec.structs import replace

from ..infra.lake import Lake
from ..infra.lake.queries.training import read_boundary_instance_ids
from ..infra.models import ModelManager
from ..infra.sandbox import WasmSandbox
from ..processors.agents.registry import load_agents
from ..processors.teacher import ClaimVerifier, Judge, Ranker, Writer
from ..schemas.checkpoints import CheckpointKind
from ..schemas.errors import UserError
from ..schemas.events import RewriteRequest
from ..schemas.outcomes import Rejection
from ..schemas.problem import Agent, Engine, Problem, Route
from ..schemas.protocols import Completion, CompletionRequest, Message, Model
from ..schemas.settings import Settings
from ..schemas.text import compute_hash
from .devices import create_scoring_role
from .event_loop import open_event_loop
from .generator_reward import GainEstimator, GeneratorReward
from .plan import Metrics, RoundData, RoundPlan
from .pools import DiagnosedProblem, attach_reasoning, read_pools
from .profiles import get_generator_tokens, read_profiled_model
from .reference_completion import build_example, build_reference_completion
from .registry import find_base_weights, get_active_checkpoint
from .rollouts import GrpoRunner
from .runtime import call_trainer

log = logging.getLogger(__name__)

_CHECKER_ROLES = ("solver", "judge", "ranker")
_MAX_PROBE_COUNT = 32
_MIN_DIFFICULTY_RATIO = 1.25  # of the requested difficulty to the parent's


class PolicyAdapter:
    """A stub teacher model that gives the trainer access to the prompt and the parser of a `Writer`.

    The policy is the model that GRPO trains. The `writer` passed to these methods must have this object as its model.
    Calls must not overlap.
    """

    name = "generator"

    def __init__(self) -> None:
        self._next_completion = Completion(text="")
        self._last_messages: tuple[Message, ...] = ()

    async def complete(self, request: CompletionRequest) -> list[Completion]:
        self._last_messages = request.messages
        return [self._next_completion]

    async def build_prompt(self, writer: Writer, request: RewriteRequest) -> tuple[Message, ...]:
        """Return the messages that `writer` sends for `request`."""
        await self.parse_completion(writer, request, Completion(text=""))
        return self._last_messages

    async def parse_completion(
        self, writer: Writer, request: RewriteRequest, completion: Completion
    ) -> Problem | Rejection:
        """Return what `writer` produces for `request` when its model returns `completion`."""
        self._next_completion = completion
        return await writer.write_child(request)


class GeneratorJob:
    """The `TrainingJob` of the generator. Its score is the mean reward on held-out rows."""

    def __init__(self, settings: Settings, lake: Lake) -> None:
        if any(settings.resolve_role(role).model is None for role in _CHECKER_ROLES):
            raise UserError("training a generator requires solver, judge and ranker models; set --teacher")
        # These roles default to the teacher, so they are resolved before scoring replaces the teacher's model.
        self._settings = replace(settings, **{role: settings.resolve_role(role) for role in _CHECKER_ROLES})
        self._lake = lake

    def select_batch(self, version: int, training_counts: Mapping[str, int], random_seed: int) -> RoundData:
        """Select the least trained boundary instances, and split the held-out rows into probes and scoring rows."""
        boundary_ids = read_boundary_instance_ids(self._lake)
        pools = read_pools(self._lake, self._settings, version, required_ids=boundary_ids)
        rows = [row for row in pools.rows if row.problem.id in boundary_ids]
        if not rows:
            log.info("No `increase` by a model has been rejected yet; training on problems that the student passes")
            rows = [row for row in pools.rows if row.diagnosis.route == Route.UP]
        Random(random_seed).shuffle(rows)
        rows.sort(key=lambda row: training_counts.get(row.problem.id, 0))
        probes = [row for row in pools.held_out[::2] if build_reference_completion(row.problem)][:_MAX_PROBE_COUNT]
        probe_ids = {row.problem.id for row in probes}
        subjects = dict.fromkeys(row.problem.subject for row in pools.rows)
        return RoundData(
            rows=rows[: self._settings.training.rows],
            held_out=[row for row in pools.held_out if row.problem.id not in probe_ids],
            probes=attach_reasoning(self._lake, probes),
            student=self._find_student_weights(),
            targets={subject: pools.curriculum.get_target_difficulty(subject) for subject in subjects},
        )

    def fit_model(self, plan: RoundPlan, work_directory: Path) -> tuple[Path, Metrics]:
        policy, requests = PolicyAdapter(), _build_requests(plan, plan.batch.rows)
        model = read_profiled_model(self._settings, "teacher", plan.initial_weights)
        with open_event_loop() as (runner, exit_stack):
            gain_estimator = self._create_gain_estimator(plan.batch)
            writer, reward = runner.run(_open_writer_and_reward(exit_stack, self._settings, policy, gain_estimator))

            async def compute_rewards(indexes: list[int], completions: list[Completion]) -> list[float | None]:
                batch_requests = [requests[index] for index in indexes]
                children = [
                    await policy.parse_completion(writer, request, completion)
                    for request, completion in zip(batch_requests, completions, strict=True)
                ]
                return await reward.compute_rewards(batch_requests, children)

            output_directory, metrics = GrpoRunner(self._settings, "teacher", runner, exit_stack).train_policy(
                model,
                [runner.run(policy.build_prompt(writer, request)) for request in requests],
                compute_rewards,
                get_generator_tokens(self._settings.training, model.profile),
                work_directory,
            )
        call_trainer(self._settings, "gain:unload_estimator")
        return output_directory, metrics

    def compute_scores(self, plan: RoundPlan, checkpoint_directory: Path) -> tuple[float, float]:
        requests = _build_requests(plan, plan.batch.held_out)
        profile = read_profiled_model(self._settings, "teacher", plan.initial_weights).profile
        max_tokens = get_generator_tokens(self._settings.training, profile)
        score = asyncio.run(self._measure_mean_reward(str(checkpoint_directory), requests, max_tokens))
        return score, asyncio.run(self._measure_mean_reward(plan.initial_weights, requests, max_tokens))

    async def _measure_mean_reward(self, weights: str, requests: Sequence[RewriteRequest], max_tokens: int) -> float:
        """Return the mean reward with `weights` as teacher, without the gain factor. A reward of None counts as 0."""
        teacher = replace(create_scoring_role(self._settings, "teacher", weights), max_tokens=max_tokens)
        async with AsyncExitStack() as exit_stack:
            writer, reward = await _open_writer_and_reward(exit_stack, replace(self._settings, teacher=teacher))
            children = await asyncio.gather(*map(writer.write_child, requests))
            return fmean(child_reward or 0.0 for child_reward in await reward.compute_rewards(requests, children))

    def _create_gain_estimator(self, batch: RoundData) -> GainEstimator | None:
        if batch.student and batch.probes:
            return create_gain_estimator(self._settings, batch.student, [row.problem for row in batch.probes])
        log.warning("The reward omits the gain factor, which requires held-out rows and training.student_base")
        return None

    def _find_student_weights(self) -> str | None:
        checkpoint = get_active_checkpoint(self._lake, CheckpointKind.STUDENT)
        return checkpoint.path if checkpoint else find_base_weights(self._settings, CheckpointKind.STUDENT)


def create_gain_estimator(settings: Settings, student_weights: str, probes: Sequence[Problem]) -> GainEstimator:
    """Return a function that estimates how much training on a problem would improve the student on `probes`."""
    student = read_profiled_model(settings, "student", student_weights)
    examples = tuple(build_example(problem, settings.prompt) for problem in probes)
    return lambda problem: call_trainer(
        settings, "gain:estimate_gain", student, examples, build_example(problem, settings.prompt)
    )


async def _open_writer_and_reward(
    exit_stack: AsyncExitStack,
    settings: Settings,
    teacher_model: Model | None = None,
    gain_estimator: GainEstimator | None = None,
) -> tuple[Writer, GeneratorReward]:
    """Open the models and the sandbox on `exit_stack`. `teacher_model` overrides the teacher in `settings`."""
    models = await exit_stack.enter_async_context(ModelManager(settings))
    teaching, agents = settings.teaching, load_agents(settings.teaching)
    writer = Writer(teaching, agents, teacher_model or await models.open_model("teacher"))
    sandbox = await exit_stack.enter_async_context(WasmSandbox(settings.sandbox))
    judge = Judge(teaching, await models.open_model("judge"))
    verifier = ClaimVerifier(teaching, await models.open_model("solver"), judge, sandbox)
    ranker = Ranker(teaching, agents, await models.open_model("ranker"))
    return writer, GeneratorReward(verifier, judge, ranker, gain_estimator)


def _build_requests(plan: RoundPlan, rows: Sequence[DiagnosedProblem]) -> list[RewriteRequest]:
    """Return an `increase` request for each row, at the curriculum's target or above the parent's difficulty."""
    return [
        RewriteRequest(
            id=compute_hash(row.problem.id, plan.round),
            agent=Agent.INCREASE,
            engine=Engine.MODEL,
            parent=row.problem,
            difficulty=max(
                plan.batch.targets.get(row.problem.subject, 0.0),
                _MIN_DIFFICULTY_RATIO * (row.problem.difficulty or 1.0),
            ),
        )
        for row in rows
    ]

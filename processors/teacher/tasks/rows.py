"""The rows of an admitted task. The blind program confirms each one before it leaves this module."""

import asyncio
from collections.abc import AsyncIterator
from random import Random
from typing import NoReturn

from msgspec.structs import replace

from ....schemas.events import RewriteRequest
from ....schemas.outcomes import Rejection, RejectionReason
from ....schemas.problem import Problem
from ....schemas.protocols import Sandbox
from ....schemas.revisions import get_seed_reference
from ....schemas.teacher_tasks import AdmittedTask, TaskDraft
from ....schemas.text import derive_random_seed
from ...agents.registry import BUILTIN_AGENTS
from ...exact.tasks.engine import create_child, select_step
from ...exact.tasks.problems import TaskGraph, create_seed_problem
from ...exact.tasks.protocol import Instance, Task, TaskSource
from ...exact.tasks.sampling import GenerationError
from .blind_programs import confirm_instance
from .execution import run_generator
from .instance_checks import check_arithmetic, check_instance
from .samples import MAX_COMPLEXITY

_SEED_BITS = 48
_MAX_SAMPLES_PER_CHILD = 4
_MAX_CONSECUTIVE_SKIPS = 50


class TaskRefutedError(Exception):
    """An instance of an admitted task is wrong, so the task must be withdrawn."""


def describe_task(draft: TaskDraft) -> Task:
    """Return the `Task` by which `draft` is listed and steered. Only `TaskRunner` can generate its instances."""

    def refuse_generation(_complexity: int, _rng: Random) -> NoReturn:
        raise GenerationError(f"task {draft.name} was written by a model, so it runs only in the sandbox")

    return Task(
        name=draft.name,
        subject=draft.subject,
        description=draft.description,
        levels=(draft.min_level, draft.max_level),
        generate=refuse_generation,
        max_complexity=draft.max_complexity if isinstance(draft, AdmittedTask) else MAX_COMPLEXITY,
        source=TaskSource.TEACHER,
    )


class TaskRunner:
    """Generates the rows of one task. Every method raises `TaskRefutedError` if it finds a wrong instance."""

    def __init__(self, definition: AdmittedTask, first_row: Problem, sandbox: Sandbox) -> None:
        self.task = describe_task(definition)
        self.first_row = first_row  # in the lineage of every row, so that rejecting it withdraws them all
        self._definition = definition
        self._phrases = frozenset(definition.phrases)
        self._sandbox = sandbox

    async def generate_instance(self, complexity: int, seed: int) -> Instance | Rejection:
        """Return a confirmed instance, or the reason why it could not be generated or confirmed."""
        if not 0 <= complexity <= self.task.max_complexity:
            return Rejection(RejectionReason.NO_REWRITE, f"complexity {complexity} was not checked at admission")
        instance = await run_generator(self._definition.program, complexity, seed, self._sandbox)
        if isinstance(instance, Rejection):
            return instance
        rejection = (
            check_instance(instance)
            or await confirm_instance(self._definition.blind_program, self._phrases, instance, self._sandbox)
            or await asyncio.to_thread(check_arithmetic, instance)
        )
        if rejection and rejection.reason == RejectionReason.REFUTED:
            raise TaskRefutedError(f"at complexity {complexity} and seed {seed}, {rejection.detail}")
        return rejection or instance

    async def write_child(self, request: RewriteRequest) -> Problem | Rejection | None:
        """Return another instance as a child of `request.parent`, or None if the agent has no step from it."""
        parent, task = request.parent, self.task
        step = select_step(request.agent, task, parent.complexity or 0, request.difficulty, request.complexity)
        if step is None:
            return None
        strategy, complexity = step
        rng, detail = Random(derive_random_seed(request.id)), "every sample repeated the parent"
        for _ in range(_MAX_SAMPLES_PER_CHILD):
            graph = TaskGraph(task.name, complexity, rng.getrandbits(_SEED_BITS))
            instance = await self.generate_instance(complexity, graph.seed)
            if isinstance(instance, Rejection):
                detail = instance.detail
            elif instance.statement != parent.statement:
                child = create_child(request.agent, strategy, task, graph, instance, parent)
                return replace(
                    child,
                    origin=request.id,
                    pool=BUILTIN_AGENTS[request.agent].pool,
                    source=self.first_row.source,
                    prompt_version=self.first_row.prompt_version,
                )
        return Rejection(RejectionReason.NO_REWRITE, f"the task gave no confirmed instance: {detail}")

    async def create_seed(self, complexity: int, seed: int) -> Problem | None:
        """Return a confirmed instance as a seed in the family of the task's first row, or None."""
        instance = await self.generate_instance(complexity, seed)
        if isinstance(instance, Rejection):
            return None
        first_row = self.first_row
        return replace(
            create_seed_problem(self.task, TaskGraph(self.task.name, complexity, seed), instance),
            root_id=first_row.root_id,
            dependency_ids=tuple(dict.fromkeys(first_row.lineage)),
            dependency_seeds=(get_seed_reference(first_row), *(first_row.dependency_seeds or ())),
        )

    async def generate_seeds(self, complexity: int, count: int, first_seed: int = 0) -> AsyncIterator[Problem]:
        """Yield `count` seeds with distinct statements, or fewer if no more can be confirmed at `complexity`."""
        problem_ids: set[str] = set()
        seed, skip_count = first_seed, 0
        while len(problem_ids) < count and skip_count < _MAX_CONSECUTIVE_SKIPS:
            problem = await self.create_seed(complexity, seed)
            seed, skip_count = seed + 1, skip_count + 1
            if problem and problem.id not in problem_ids:
                problem_ids.add(problem.id)
                skip_count = 0
                yield problem

"""The work that DOWN, UP, VERIFY and RANK do for the tasks that the teacher writes."""

from collections.abc import Mapping

from msgspec.structs import replace

from ...processors.exact.tasks.engine import decode_task_graph
from ...processors.teacher.tasks.admission import TaskGate, is_sampled_for_check
from ...processors.teacher.tasks.rows import TaskRefutedError, TaskRunner
from ...processors.teacher.tasks.writing import FIRST_ROW_SEED, TaskWriter, decode_draft
from ...processors.verifier import Verifier
from ...schemas.events import RewriteRequest
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Engine, Evidence, Problem
from ...schemas.protocols import Model, Sandbox
from ...schemas.settings import Settings
from ...schemas.teacher_tasks import WRITE_TASK_STRATEGY, is_teacher_task
from ..caches.exclusion_cache import ExclusionCache
from ..caches.task_store import TaskStore

_SEED_FIELDS = (
    *("solution", "subject", "skills", "graph", "task", "complexity", "evidence", "difficulty", "level"),
    *("root_id", "dependency_ids", "dependency_seeds"),
)


class TeacherTasks:
    """Connects the task processors to the lake. `models` has the roles that this worker's stages call."""

    def __init__(
        self,
        settings: Settings,
        models: Mapping[str, Model],
        sandbox: Sandbox,
        store: TaskStore,
        exclusions: ExclusionCache,
    ) -> None:
        teacher, solver = models.get("teacher"), models.get("solver")
        self._writer = TaskWriter(settings.teaching, teacher, sandbox) if teacher else None
        self._gate = TaskGate(settings.teaching, solver, models.get("judge"), sandbox) if solver else None
        self._check_share = settings.teaching.task_check_share if settings.resolve_role("solver").model else 0
        self._sandbox = sandbox
        self._store = store
        self._exclusions = exclusions

    async def write_child(self, request: RewriteRequest) -> Problem | Rejection | None:
        """Return the first row of a new task, or the next row of the parent's task. Return None for other requests."""
        if request.strategy == WRITE_TASK_STRATEGY and self._writer:
            return await self._writer.write_task(request)
        if request.engine != Engine.EXACT or request.strategy is not None:
            return None
        if (runner := await self._store.find_runner(request.parent.task)) is None:
            return None
        if rejection := await self._exclusions.find_exclusion_reason(runner.first_row):
            return rejection
        try:
            return await runner.write_child(request)
        except TaskRefutedError as error:
            await self._store.withdraw_task(runner, str(error))
            return Rejection(RejectionReason.REFUTED, str(error))

    async def admit_task(self, first_row: Problem, verifier: Verifier) -> Problem | Rejection:
        """Store the task that `first_row` carries if it passes every check, and return the verified row."""
        if self._gate is None:
            return Rejection(RejectionReason.UNVERIFIED, "no solver model is configured")
        row = await verifier.verify_problem(replace(first_row, evidence=Evidence.CROSS_CHECKED, program=None))
        if isinstance(row, Rejection):
            return row
        task = await self._gate.admit_task(decode_draft(first_row))
        if isinstance(task, Rejection):
            return task
        try:
            instance = await TaskRunner(task, row, self._sandbox).generate_instance(row.complexity or 0, FIRST_ROW_SEED)
        except TaskRefutedError as error:
            return Rejection(RejectionReason.REFUTED, str(error))
        if isinstance(instance, Rejection) or instance.statement != row.statement:
            return Rejection(RejectionReason.UNVERIFIED, "the first row could not be generated again and confirmed")
        await self._store.add_task(task, row)
        return row

    def is_sampled(self, problem: Problem) -> bool:
        """Return whether `problem` is a generated row of a teacher's task that must get a blind solution."""
        is_generated = is_teacher_task(problem.task) and problem.engine == Engine.EXACT
        return is_generated and is_sampled_for_check(problem, self._check_share)

    async def check_sampled_row(self, row: Problem) -> Problem | Rejection:
        """Solve `row` blind, and withdraw its task if the solutions refute it."""
        runner = await self._store.find_runner(row.task)
        if runner is None or self._gate is None or (refutation := await self._gate.find_refutation(row)) is None:
            return row
        await self._store.withdraw_task(runner, f"at complexity {row.complexity}, {refutation.detail}")
        return refutation

    async def read_seed(self, seed: Problem) -> Problem | None:
        """Return `seed` with the columns of the teacher's task that generates it, or None if no task does."""
        graph = decode_task_graph(seed) if seed.parent_id is None else None
        if graph is None or not is_teacher_task(graph.task):
            return None
        if (runner := await self._store.find_runner(graph.task)) is None:
            return None
        try:
            expected = await runner.create_seed(graph.complexity, graph.seed)
        except TaskRefutedError as error:
            await self._store.withdraw_task(runner, str(error))
            return replace(seed, graph=None, dependency_ids=(runner.first_row.id,))  # so that the sink rejects it
        if expected is None or (expected.id, expected.answer) != (seed.id, seed.answer):
            return None
        return replace(seed, **{name: getattr(expected, name) for name in _SEED_FIELDS})

"""SCREEN: rejects duplicate and excluded problems. Its one active worker indexes every stored and in-flight problem."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ...infra.kafka.cluster import Cluster
from ...infra.lake import PROBLEM_TABLES, Lake
from ...processors.screening import Screen
from ...schemas.events import Candidate, RejectedEvent
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Engine, Problem
from ...schemas.revisions import get_revision
from ...schemas.settings import Settings
from ...schemas.topics import Topic
from ..caches.exclusion_cache import ExclusionCache
from ..caches.screen_cache import ScreenCache
from ..pending_events import read_in_flight_problems
from ..runtime.event_context import get_stage_name
from ..runtime.producer import Outputs
from ..runtime.task_supervisor import TaskSupervisor
from .base import Stage
from .teacher_tasks import TeacherTasks


class ScreenStage(Stage[Candidate]):
    def __init__(
        self,
        settings: Settings,
        lake: Lake,
        cluster: Cluster,
        exclusions: ExclusionCache,
        tasks: TaskSupervisor,
        teacher_tasks: TeacherTasks,
    ) -> None:
        self._settings = settings
        self._lake = lake
        self._cluster = cluster
        self._exclusions = exclusions
        self._tasks = tasks
        self._teacher_tasks = teacher_tasks
        self._screen: Screen  # loaded by `activate_stage`
        self._revised_origins: dict[tuple[str, int], str] = {}  # by problem id and revision, for revisions above 0

    @asynccontextmanager
    async def activate_stage(self) -> AsyncIterator[None]:
        cache = await asyncio.to_thread(ScreenCache, self._settings, self._lake)
        self._screen = await asyncio.to_thread(self._load_screen, cache)
        async with self._tasks.run_in_background(cache.save_periodically(self._screen)):
            yield

    async def handle_event(self, candidate: Candidate) -> Outputs:
        problem = candidate.problem
        if rejection := await self._exclusions.find_exclusion_reason(problem) or self._check_duplicate(problem):
            return [(Topic.REJECTED, RejectedEvent.from_problem(problem, get_stage_name(), rejection, candidate.usage))]
        needs_model = problem.engine == Engine.MODEL or self._teacher_tasks.is_sampled(problem)
        return [(Topic.SCREENED_TEACHER if needs_model else Topic.SCREENED, candidate)]

    def _load_screen(self, cache: ScreenCache) -> Screen:
        """Return the cached screen, updated with every stored and in-flight problem. Blocks."""
        screen = cache.load_screen()
        # Read the topics before the lake: a problem that is committed meanwhile is then seen twice, and never missed.
        in_flight_problems = list(read_in_flight_problems(self._cluster, skipped_topics=(Topic.PROPOSED,)))
        for table_name in PROBLEM_TABLES:
            for row in self._lake.read_values(table_name, ["id", "origin", "statement", "parent_id", "answer", "task"]):
                screen.add_problem(*row)
                self._register_revision(*row[:2])
        for problem in in_flight_problems:
            screen.add_problem(
                problem.id, problem.origin, problem.statement, problem.parent_id, problem.answer, problem.task
            )
        return screen

    def _check_duplicate(self, problem: Problem) -> Rejection | None:
        """Screen `problem`, but let a problem of a corrected seed replace the superseded problem with the same id."""
        is_known = problem.id in self._screen
        rejection = self._screen.check_problem(problem)
        if rejection is None or (is_known and rejection.reason == RejectionReason.DUPLICATE):
            # If the known problem is not superseded, the sink rejects this one as a duplicate.
            return None if self._register_revision(problem.id, problem.origin) else rejection
        return rejection

    def _register_revision(self, problem_id: str, origin: str) -> bool:
        """Return whether `origin` is the first to produce `problem_id` at its revision. Return False for revision 0."""
        revision = get_revision(origin)
        return revision > 0 and self._revised_origins.setdefault((problem_id, revision), origin) == origin

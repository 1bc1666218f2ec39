"""The teacher's tasks in the lake: loading, storage and withdrawal."""

import asyncio
import logging
from collections.abc import Iterable
from datetime import UTC, datetime

from msgspec.structs import asdict

from ...infra.lake import Lake
from ...infra.lake.queries.seeds import decode_problem
from ...processors.exact.tasks.registry import register_teacher_task
from ...processors.teacher.tasks.rows import TaskRunner
from ...schemas.events import encode_event
from ...schemas.problem import Problem
from ...schemas.protocols import Sandbox
from ...schemas.tables import ReviewRow, ReviewVerdict, TaskRow
from ...schemas.teacher_tasks import AdmittedTask, is_teacher_task
from ...schemas.text import compute_hash

log = logging.getLogger(__name__)


class TaskStore:
    """Caches the `tasks` table, whose rows never change, and adds each task to the registry for steering."""

    def __init__(self, lake: Lake, sandbox: Sandbox) -> None:
        self.runners: dict[str, TaskRunner] = {}  # by name; includes withdrawn tasks
        self._lake = lake
        self._sandbox = sandbox
        self._version: int | None = None
        self._withdrawn_names: set[str] = set()  # by this process
        self._lock = asyncio.Lock()

    async def load_tasks(self) -> None:
        async with self._lock:
            version = await asyncio.to_thread(self._lake.get_version, "tasks")
            if version == self._version:
                return
            rows = await asyncio.to_thread(list, self._lake.read_rows("tasks"))
            # Two workers can store one task during a rebalance. Every reader uses the earlier row.
            for row in sorted(rows, key=lambda row: row.created_at):
                if row.name not in self.runners:
                    self.runners[row.name] = TaskRunner(row, decode_problem(row.problem), self._sandbox)
                    register_teacher_task(self.runners[row.name].task)
            self._version = version

    async def load_missing_tasks(self, task_names: Iterable[str | None]) -> None:
        """Read the lake only if one of `task_names` is a teacher's task that is not cached."""
        if any(is_teacher_task(name) and name not in self.runners for name in task_names):
            await self.load_tasks()

    async def find_runner(self, task_name: str | None) -> TaskRunner | None:
        await self.load_missing_tasks([task_name])
        return self.runners.get(task_name or "")

    async def add_task(self, task: AdmittedTask, first_row: Problem) -> None:
        """Store `task`, unless an earlier delivery of `first_row` has stored it."""
        if await self.find_runner(task.name) is None:
            problem = encode_event(first_row).decode()
            row = TaskRow(**asdict(task), problem_id=first_row.id, problem=problem, created_at=datetime.now(UTC))
            await asyncio.to_thread(self._lake.append_rows, "tasks", [row])
            log.info("Admitted the task %s, with complexities 0 to %d", task.name, task.max_complexity)

    async def withdraw_task(self, runner: TaskRunner, cause: str) -> None:
        """Reject the task's first row in `reviews`, which excludes and deletes every row that derives from it."""
        name, problem_id, now = runner.task.name, runner.first_row.id, datetime.now(UTC)
        async with self._lock:
            if name not in self._withdrawn_names:
                review = ReviewRow(
                    id=compute_hash(problem_id, ReviewVerdict.REJECT, now),
                    problem_id=problem_id,
                    verdict=ReviewVerdict.REJECT,
                    note=f"Task {name} failed an automatic check: {cause}",
                    created_at=now,
                )
                await asyncio.to_thread(self._lake.append_rows, "reviews", [review])
                self._withdrawn_names.add(name)
                log.warning("Withdrew the task %s and its rows: %.300s", name, cause)

"""Access to the teacher's tasks in a factory's lake, for `tasks`, `generate` and `run --tasks`."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from difflib import get_close_matches

from ..infra.lake import Lake
from ..infra.sandbox import WasmSandbox
from ..processors.exact.tasks.problems import SEED_COMPLEXITIES
from ..processors.exact.tasks.protocol import Task, TaskSource
from ..processors.teacher.tasks.rows import TaskRefutedError
from ..schemas.errors import UserError
from ..schemas.problem import Problem
from ..schemas.settings import Settings
from ..streams.caches.task_store import TaskStore
from ..training.exclusions import filter_excluded_problems

_SEEDS_PER_COMPLEXITY = 4


def list_teacher_tasks(settings: Settings) -> list[Task]:
    """Return the tasks that are not withdrawn, superseded or held out. Return none if there is no lake."""

    async def read_tasks() -> list[Task]:
        async with _open_store(settings) as store:
            runners = list(store.runners.values())
        allowed_rows = filter_excluded_problems(lake, [runner.first_row for runner in runners]) if runners else []
        return [store.runners[row.task or ""].task for row in allowed_rows]

    lake = Lake(settings.lake_uri)
    return asyncio.run(read_tasks()) if lake.exists() else []


def select_teacher_tasks(settings: Settings, names: Sequence[str]) -> list[Task]:
    """Return the tasks in `names`, where `teacher` selects all. Raise `UserError` for a name that selects none."""
    tasks = {task.name: task for task in list_teacher_tasks(settings)}
    for name in names:
        if not tasks or name not in (TaskSource.TEACHER, *tasks):
            suggestion = "".join(f"did you mean {match}? " for match in get_close_matches(name, tasks, n=1))
            raise UserError(
                f"{name!r} selects no task in the lake at {settings.lake_uri}, or the task was withdrawn; "
                f"{suggestion}`funicular tasks` lists them"
            )
    return [task for task in tasks.values() if task.name in names or TaskSource.TEACHER in names]


def generate_teacher_problems(
    settings: Settings, task: Task, complexities: Sequence[int], count: int, first_seed: int = 0
) -> list[Problem]:
    """Return up to `count` problems per complexity. If one is wrong, withdraw `task` and raise `UserError`."""

    async def generate_problems() -> list[Problem]:
        async with _open_store(settings) as store:
            runner = store.runners[task.name]
            try:
                return [
                    problem
                    for complexity in complexities
                    async for problem in runner.generate_seeds(complexity, count, first_seed)
                ]
            except TaskRefutedError as error:
                await store.withdraw_task(runner, str(error))
                raise UserError(f"task {task.name} failed a check and is now withdrawn: {error}") from error

    return asyncio.run(generate_problems())


def create_teacher_task_seeds(settings: Settings, names: Sequence[str]) -> list[Problem]:
    """Return seeds of the tasks that `names` select. Few are needed, since a task is one family."""
    return [
        seed
        for task in (select_teacher_tasks(settings, names) if names else ())
        for seed in generate_teacher_problems(settings, task, SEED_COMPLEXITIES, _SEEDS_PER_COMPLEXITY)
    ]


@asynccontextmanager
async def _open_store(settings: Settings) -> AsyncIterator[TaskStore]:
    async with WasmSandbox(settings.sandbox) as sandbox:
        store = TaskStore(Lake(settings.lake_uri), sandbox)
        await store.load_tasks()
        yield store

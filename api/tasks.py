"""Generation of problems from procedural tasks."""

from collections.abc import Iterable

from ..cli.task_problems import generate_task_problems
from ..processors.exact.tasks.protocol import TaskSource
from ..schemas.problem import Problem
from .settings import SettingOverrides, resolve_settings
lazy from .blocking import call_outside_event_loop


def generate_problems(
    tasks: str | Iterable[str],
    *,
    complexity: int = 0,
    count: int = 1,
    seed: int | str = 0,
    settings: SettingOverrides | None = None,
) -> list[Problem]:
    """Return `count` distinct problems of each task, as `funicular generate` does. Log a warning if a task has fewer.

    Each of `tasks` is a task's name, a subject, "all", "reasoning-gym" or "teacher". `seed` is the random seed.
    """
    selectors = [tasks] if isinstance(tasks, str) else list(tasks)
    problems = generate_task_problems(selectors, complexity, count, str(seed), resolve_settings(settings))
    # Only a teacher's task starts an event loop. Other tasks stay in this thread, where they can be interrupted.
    if any(TaskSource.TEACHER in selector for selector in selectors):
        return call_outside_event_loop(lambda: list(problems))
    return list(problems)

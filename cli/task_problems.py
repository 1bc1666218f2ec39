"""Generation of problems from tasks that are selected by name, for `generate` and the Python API."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence

from ..processors.exact.tasks.problems import generate_problems
from ..processors.exact.tasks.protocol import Task, TaskSource
from ..processors.exact.tasks.registry import is_teacher_selector, select_tasks
from ..processors.plugins import load_plugins
from ..schemas.errors import UserError
from ..schemas.problem import Problem
from ..schemas.settings import Settings
from ..schemas.text import derive_random_seed
from .config.values import split_list
lazy from .teacher_tasks import generate_teacher_problems, select_teacher_tasks  # imports the lake

log = logging.getLogger(__name__)


def generate_task_problems(
    selectors: Iterable[str], complexity: int, count: int, seed: str, settings: Settings
) -> Iterator[Problem]:
    """Yield up to `count` distinct problems of each selected task. A selector may be a comma-separated list."""
    if count < 1:
        raise UserError(f"--count must be at least 1, not {count}")
    load_plugins(settings.teaching)
    names = [name for selector in selectors for name in split_list(selector) or [selector]]
    tasks = select_tasks(name for name in names if not is_teacher_selector(name))
    if teacher_names := list(filter(is_teacher_selector, names)):
        tasks += select_teacher_tasks(settings, teacher_names)
    tasks = _filter_tasks_by_complexity(tasks, complexity, names)
    first_seed = derive_random_seed(seed) >> 15  # 48 bits, which every JSON reader keeps exact
    for task in tasks:
        problem_count = 0
        if task.source == TaskSource.TEACHER:
            problems = generate_teacher_problems(settings, task, [complexity], count, first_seed)
        else:
            problems = generate_problems(task, complexity, count, first_seed)
        for problem in problems:
            yield problem
            problem_count += 1
        if problem_count < count:
            log.warning("Found only %d distinct problems of %s at this complexity", problem_count, task.name)


def _filter_tasks_by_complexity(tasks: Sequence[Task], complexity: int, names: Collection[str]) -> list[Task]:
    """Return the tasks that support `complexity`. Raise `UserError` if none does, or if one in `names` does not."""
    supported_tasks = [task for task in tasks if 0 <= complexity <= task.max_complexity]
    for task in tasks:
        if 0 <= complexity <= task.max_complexity:
            continue
        if task.name in names or not supported_tasks:
            raise UserError(f"--complexity must be from 0 to {task.max_complexity} for {task.name}, not {complexity}")
        log.warning("Skipped %s, whose maximum complexity is %d", task.name, task.max_complexity)
    return supported_tasks

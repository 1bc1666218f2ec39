"""Lookup of tasks by name: the built-in ones, those of reasoning-gym, and plug-ins."""

from collections.abc import Iterable
from difflib import get_close_matches

from ....schemas.errors import UserError
from ....schemas.problem import Subject
from ....schemas.teacher_tasks import is_teacher_task
from .discovery import list_builtin_tasks, load_builtin_task
from .protocol import Task, TaskSource
from .reasoning_gym_tasks import NAME_PREFIX, check_installation, load_gym_tasks

# One table per process, because a row names its task, and the code that grades or rewrites it has no settings.
_plugin_tasks: dict[str, Task] = {}
_teacher_tasks: dict[str, Task] = {}


def register_task(task: Task) -> None:
    """Make the plug-in `task` available by name. Raise `UserError` if another task has that name."""
    if task.name.startswith(NAME_PREFIX) or is_teacher_task(task.name) or task.name in (*Subject, TaskSource.TEACHER):
        raise UserError(f"the task name {task.name} is reserved; rename the plug-in task")
    if task.name in list_builtin_tasks() or _plugin_tasks.setdefault(task.name, task) is not task:
        raise UserError(f"two tasks are named {task.name}; rename or remove the plug-in task")


def register_teacher_task(task: Task) -> None:
    """Make `task` available to `find_task`. It is not listed or selected, since it may have been withdrawn."""
    _teacher_tasks[task.name] = task


def is_teacher_selector(name: str) -> bool:
    """Return whether `name` selects tasks in a lake, which `select_tasks` cannot."""
    return name == TaskSource.TEACHER or is_teacher_task(name)


def find_task(name: str) -> Task | None:
    """Return the task `name`, or None if it is unknown or its library is not installed."""
    if name in list_builtin_tasks():
        return load_builtin_task(name)
    if is_teacher_task(name):
        return _teacher_tasks.get(name)
    return (load_gym_tasks() if name.startswith(NAME_PREFIX) else _plugin_tasks).get(name)


def list_tasks() -> list[Task]:
    """Return every available task. This imports each built-in one."""
    return [*map(load_builtin_task, list_builtin_tasks()), *_plugin_tasks.values(), *load_gym_tasks().values()]


def select_tasks(names: Iterable[str]) -> list[Task]:
    """Return the distinct tasks that `names` select. Raise `UserError` for a name that selects none.

    A name is that of a task, a subject (its built-in tasks), `all` (every built-in task) or `reasoning-gym`.
    """
    return list({task.name: task for name in names for task in _expand_name(name)}.values())


def _expand_name(name: str) -> list[Task]:
    if task := find_task(name):
        return [task]
    if name == TaskSource.REASONING_GYM or name.startswith(NAME_PREFIX):
        check_installation()
    if name == TaskSource.REASONING_GYM:
        return list(load_gym_tasks().values())
    subjects = list_builtin_tasks()
    if tasks := [load_builtin_task(task_name) for task_name in subjects if name in ("all", subjects[task_name])]:
        return tasks
    similar_names = get_close_matches(name, [*subjects, *_plugin_tasks, *load_gym_tasks()], n=1)
    suggestion = f"did you mean {similar_names[0]}? " if similar_names else ""
    raise UserError(f"there is no task {name!r}; {suggestion}`funicular tasks` lists them")

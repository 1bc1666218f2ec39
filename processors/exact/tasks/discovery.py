"""Discovery of the built-in tasks by file name. A task's module is imported on first use."""

import dataclasses
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path

from ....schemas.problem import Subject
from .protocol import Task, TaskSource


@cache
def list_builtin_tasks() -> Mapping[str, Subject]:
    """Return the subject of each built-in task by name, sorted by subject and name, without importing any."""
    paths = sorted((Path(__file__).parent / "builtin").glob("*/[a-z]*.py"))
    return {path.stem: Subject(path.parent.name) for path in paths}


@cache
def load_builtin_task(name: str) -> Task:
    """Import the built-in task `name`. Its module's docstring is its description."""
    module = import_module(f".builtin.{list_builtin_tasks()[name]}.{name}", __package__)
    description = (module.__doc__ or "").partition("\n")[0]
    return dataclasses.replace(module.TASK, description=description, source=TaskSource.BUILTIN)

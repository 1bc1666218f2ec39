"""Deterministic sampling of a task's instances."""

import dataclasses
import json
from random import Random

from ....schemas.errors import UserError
from ....schemas.text import derive_random_seed
from .formatting import format_number
from .protocol import Instance, Task

_MAX_SAMPLE_COUNT = 1000


class GenerationError(UserError):
    """A task rejected every sample."""


def sample_instance(task: Task, complexity: int, seed: int) -> Instance:
    """Return the instance of `task` that `complexity` and `seed` determine."""
    if not 0 <= complexity <= task.max_complexity:
        raise ValueError(f"task {task.name} takes a complexity from 0 to {task.max_complexity}, got {complexity}")
    rng = Random(derive_random_seed(task.name, complexity, seed))
    for _ in range(_MAX_SAMPLE_COUNT):
        if instance := task.generate(complexity, rng):
            return _normalize_parameters(instance)
    raise GenerationError(f"task {task.name} returned None {_MAX_SAMPLE_COUNT} times at complexity {complexity}")


def sample_inverse(task: Task, instance: Instance, seed: int) -> Instance | None:
    """Return the inverse of `instance` that `seed` determines, or None if `task` has no unique one."""
    inverse = task.invert and task.invert(instance.parameters, Random(seed))
    return inverse and _normalize_parameters(inverse)


def format_answer(instance: Instance) -> str:
    return instance.answer if isinstance(instance.answer, str) else format_number(instance.answer)


def format_solution(instance: Instance) -> str:
    """Return the steps, one per line, and a closing line that boxes the answer."""
    return "\n".join([*instance.steps, rf"The answer is $\boxed{{{format_answer(instance)}}}$."])


def _normalize_parameters(instance: Instance) -> Instance:
    """Round-trip the parameters through JSON, so that they have the same types before and after they are stored."""
    return dataclasses.replace(instance, parameters=json.loads(json.dumps(instance.parameters)))

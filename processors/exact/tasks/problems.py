"""Conversion of a task's instances to problems."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import msgspec
from msgspec.structs import replace

from ....schemas.problem import Evidence, Problem
from ....schemas.text import sanitize_text
from .checking import encode_checker
from .protocol import Instance, Task, TaskSource
from .sampling import GenerationError, format_answer, format_solution, sample_instance

GRAPH_TYPE = "task"

SEED_COMPLEXITIES = (0, 2)
# A trainer takes several batches before its first groups have children, so its seeds must already span the frontier.
_EXTRA_TRAINER_COMPLEXITIES = (1, 3, 4, 6, 8)
_MIN_SEED_COUNT = 32  # each seed starts a family, and the train and test split needs many families
_MAX_CONSECUTIVE_REPEATS = 200
_EVIDENCE_BY_SOURCE = {
    TaskSource.BUILTIN: Evidence.CONSTRUCTED,
    TaskSource.REASONING_GYM: Evidence.REASONING_GYM,
    TaskSource.TEACHER: Evidence.CROSS_CHECKED,
}


class TaskGraph(msgspec.Struct, frozen=True, omit_defaults=True, tag=GRAPH_TYPE):
    """The `graph` of a task's problem: the arguments that generate it again."""

    task: str
    complexity: int
    seed: int
    inverse_seed: int | None = None  # set if the problem is the inverse of that instance


def build_problem_fields(task: Task, graph: TaskGraph, instance: Instance) -> dict[str, Any]:
    """Return the fields of the problem for `instance`, other than its lineage, evidence and difficulty."""
    return {
        "statement": sanitize_text(instance.statement),
        "answer": sanitize_text(format_answer(instance)),
        "solution": sanitize_text(format_solution(instance)) if instance.steps else None,
        "subject": task.subject,
        "skills": (task.name, *task.skills),
        "graph": msgspec.json.encode(graph).decode(),
        "task": task.name,
        "complexity": graph.complexity,
        "checker": encode_checker(task, instance),
    }


def label_problem(problem: Problem, task: Task, complexity: int) -> Problem:
    """Return `problem` with the evidence of `task` and its difficulty at `complexity`."""
    evidence = _EVIDENCE_BY_SOURCE.get(task.source, Evidence.CLAIMED)
    return replace(problem, evidence=evidence).with_difficulty(task.compute_difficulty(complexity))


def create_seed_problem(task: Task, graph: TaskGraph, instance: Instance) -> Problem:
    fields = build_problem_fields(task, graph, instance)
    seed = Problem.create_seed(source=f"{task.source} tasks, {task.name}", **fields)
    return label_problem(seed, task, graph.complexity)


def generate_problems(task: Task, complexity: int, count: int, first_seed: int = 0) -> Iterator[Problem]:
    """Yield `count` seed problems with distinct statements, or fewer if `task` has no more at `complexity`."""
    problem_ids: set[str] = set()
    seed, repeat_count = first_seed, 0
    while len(problem_ids) < count and repeat_count < _MAX_CONSECUTIVE_REPEATS:
        instance = sample_instance(task, complexity, seed)
        problem = create_seed_problem(task, TaskGraph(task.name, complexity, seed), instance)
        seed += 1
        repeat_count = repeat_count + 1 if problem.id in problem_ids else 0
        if not repeat_count:
            problem_ids.add(problem.id)
            yield problem


def create_task_seeds(tasks: Sequence[Task], complexities: Sequence[int] = SEED_COMPLEXITIES) -> list[Problem]:
    """Return at least one seed for each of `tasks` at each of `complexities`, easiest first."""
    count = -(-_MIN_SEED_COUNT // max(1, len(tasks) * len(complexities)))
    indexed_seeds = [
        indexed_seed
        for task in tasks
        for complexity in complexities
        if complexity <= task.max_complexity
        for indexed_seed in enumerate(generate_problems(task, complexity, count))
    ]
    return [seed for _, seed in sorted(indexed_seeds, key=lambda item: (item[0], item[1].difficulty))]


def create_trainer_seeds(tasks: Sequence[Task]) -> list[Problem]:
    """Return the seeds of `create_task_seeds`, and one per task at each other complexity that an RL trainer needs."""
    seeds = create_task_seeds(tasks)
    for complexity, task in product(_EXTRA_TRAINER_COMPLEXITIES, tasks):
        if complexity <= task.max_complexity:
            with suppress(GenerationError):  # steering lowers the ceiling of such a task
                seeds += generate_problems(task, complexity, 1)
    return seeds

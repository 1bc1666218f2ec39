"""The exact engine for the problems of tasks. A rewrite generates another instance."""

from random import Random

import msgspec
from msgspec.structs import replace

from ....schemas.problem import Agent, Engine, Problem, Subject
from ....schemas.text import compute_problem_id
from .problems import GRAPH_TYPE, TaskGraph, build_problem_fields, label_problem
from .protocol import Instance, Task
from .registry import find_task
from .sampling import GenerationError, format_answer, sample_instance, sample_inverse

_MAX_SAMPLE_COUNT = 20
_RELATED_TASK_PROBABILITY = 0.25
_SEED_BITS = 48

_GRAPH_DECODER = msgspec.json.Decoder(TaskGraph)


class TaskEngine:
    """The `ExactEngine` for problems whose `graph` names a task."""

    graph_type: str = GRAPH_TYPE

    def read_seed(self, seed: Problem) -> Problem:
        """Return `seed` with the columns of its task if its graph generates it, and with no graph otherwise."""
        if task_and_graph := _decode_graph(seed):
            task, graph = task_and_graph
            instance = _regenerate_instance(task, graph)
            if instance and _is_same_problem(instance, seed):
                fields = build_problem_fields(task, graph, instance) | {"statement": seed.statement}
                return label_problem(replace(seed, **fields), task, graph.complexity)
        return replace(seed, graph=None)

    def rewrite_problem(
        self,
        agent: str,
        parent: Problem,
        rng: Random,
        subject: Subject | None = None,
        difficulty: float | None = None,
        complexity: int | None = None,
    ) -> Problem | None:
        """Return a child of `parent` with other parameters, or None if `agent` has no rewrite of it.

        `complexity` overrides `difficulty`, and keeps `diversify` on the parent's task.
        """
        if not (task_and_graph := _decode_graph(parent)):
            return None
        task, graph = task_and_graph
        if agent == Agent.REVERSE:
            return _invert_problem(task, graph, parent, rng)
        if agent == Agent.DIVERSIFY and complexity is None and (related := _select_related_task(task, subject, rng)):
            complexity = related.find_complexity(task.compute_difficulty(graph.complexity))
            return _sample_child(agent, "related_task", related, complexity, parent, rng)
        step = select_step(agent, task, graph.complexity, difficulty, complexity)
        return step and _sample_child(agent, step[0], task, step[1], parent, rng)


def select_step(
    agent: str, task: Task, current: int, difficulty: float | None, requested: int | None
) -> tuple[str, int] | None:
    """Return the strategy and the complexity of a new instance, or None if `agent` has no step from `current`."""
    if agent == Agent.DIVERSIFY:
        return "new_instance", current if requested is None else min(requested, task.max_complexity)
    if agent not in (Agent.REDUCE, Agent.INCREASE):
        return None
    if agent == Agent.REDUCE and requested == current == 0:  # the parent may be an unusually hard instance
        return "new_instance", 0
    direction = 1 if agent == Agent.INCREASE else -1
    complexity = _select_complexity(task, current, direction, difficulty, requested)
    strategy = "higher_complexity" if direction > 0 else "lower_complexity"
    return None if complexity == current else (strategy, complexity)


def can_reverse(task_name: str) -> bool:
    """Return whether the task `task_name` has an inverse, which `reverse` requires."""
    task = find_task(task_name)
    return task is not None and task.invert is not None


def decode_task_graph(problem: Problem) -> TaskGraph | None:
    try:
        return _GRAPH_DECODER.decode(problem.graph or "")
    except msgspec.DecodeError, UnicodeError, RecursionError:  # a seed file can put any text in `graph`
        return None


def _decode_graph(problem: Problem) -> tuple[Task, TaskGraph] | None:
    if (graph := decode_task_graph(problem)) is None:
        return None
    task = find_task(graph.task)
    return (task, graph) if task and 0 <= graph.complexity <= task.max_complexity else None


def _regenerate_instance(task: Task, graph: TaskGraph) -> Instance | None:
    try:
        instance = sample_instance(task, graph.complexity, graph.seed)
    except GenerationError:
        return None
    return instance if graph.inverse_seed is None else sample_inverse(task, instance, graph.inverse_seed)


def _is_same_problem(instance: Instance, problem: Problem) -> bool:
    has_same_statement = compute_problem_id(instance.statement) == compute_problem_id(problem.statement)
    return has_same_statement and format_answer(instance) == problem.answer


def _select_complexity(
    task: Task, current: int, direction: int, difficulty: float | None, requested: int | None
) -> int:
    """Return a complexity at least one step from `current` in `direction`, or `current` at the end of the range."""
    if requested is not None:
        step = (requested - current) * direction
    elif difficulty is not None:  # a rating is a rough guide to one task, so the step is limited
        step = min((task.find_complexity(difficulty) - current) * direction, 2 + current // 2)
    else:
        step = 1
    return min(task.max_complexity, max(0, current + direction * max(1, step)))


def _select_related_task(task: Task, subject: Subject | None, rng: Random) -> Task | None:
    """Return a related task in `subject` if that is another subject; else, sometimes, one in the same subject."""
    if subject in (None, task.subject) and rng.random() >= _RELATED_TASK_PROBABILITY:
        return None
    candidates = [other for other in map(find_task, task.related) if other and subject in (None, other.subject)]
    return rng.choice(candidates) if candidates else None


def _invert_problem(task: Task, graph: TaskGraph, parent: Problem, rng: Random) -> Problem | None:
    if task.invert is None or graph.inverse_seed is not None:
        return None
    instance = _regenerate_instance(task, graph)
    if instance is None or not _is_same_problem(instance, parent):  # another release of the task generated `parent`
        return None
    inverse_seed = rng.getrandbits(_SEED_BITS)
    inverse = sample_inverse(task, instance, inverse_seed)
    graph = replace(graph, inverse_seed=inverse_seed)
    return inverse and create_child(Agent.REVERSE, "hide_given", task, graph, inverse, parent)


def _sample_child(
    agent: str, strategy: str, task: Task, complexity: int, parent: Problem, rng: Random
) -> Problem | None:
    """Return a child that differs from `parent` in more than its wording, or None if no sample does."""
    parent_instance = None
    for _ in range(_MAX_SAMPLE_COUNT):
        graph = TaskGraph(task.name, complexity, rng.getrandbits(_SEED_BITS))
        if (instance := _regenerate_instance(task, graph)) is None:
            return None
        if format_answer(instance) == parent.answer:  # only then can it be a repeat, which saves a generation
            if parent_instance is None and (task_and_graph := _decode_graph(parent)):
                parent_instance = _regenerate_instance(*task_and_graph)
            is_repeat = parent_instance is None or parent_instance.parameters == instance.parameters
            if is_repeat or _is_same_problem(instance, parent):
                continue
        return create_child(agent, strategy, task, graph, instance, parent)
    return None


def create_child(
    agent: str, strategy: str, task: Task, graph: TaskGraph, instance: Instance, parent: Problem
) -> Problem:
    fields = build_problem_fields(task, graph, instance)
    child = parent.create_child(agent, Engine.EXACT, strategy=strategy, source="exact", **fields)
    return label_problem(child, task, graph.complexity)

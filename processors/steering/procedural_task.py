"""The steering state of one procedural task: its frontier estimate, and the rows from which a child can reach it."""

from collections.abc import Collection, Set
from random import Random
from typing import NamedTuple

from ...schemas.events import StoredProblem
from ...schemas.outcomes import RejectionReason
from ...schemas.problem import Agent, Problem, Route, compute_level
from ...schemas.settings import Settings
from ..exact.tasks.protocol import Task
from .complexity_band import ComplexityBand
from .complexity_search import ComplexitySearch

_MIN_FIT = 0.02  # so that a task beyond the student's reach is still measured
_MISMATCH_WEIGHT = 0.0025  # for a task that has no row within the order's subjects and levels
_SMOOTHING_FACTOR = 0.1  # the weight of the newest outcome in the success rate
_MAX_CONSECUTIVE_FAILURES = 24  # after which the task gets no request until one of its rows is stored
_FAILURES_PER_EXTRA_COMPLEXITY = 4  # duplicates mean that a low complexity has few distinct problems
_CEILING_RECOVERY = 0.25  # per pass at the ceiling, since a generator can fail by chance
_RELATED_TASK_PROBABILITY = 0.25
_GENERATOR_FAILURES = (RejectionReason.NO_REWRITE, RejectionReason.TOO_LARGE)


class TaskStep(NamedTuple):
    """A request to a procedural task."""

    task_name: str
    parent: Problem
    agent: str
    complexity: int | None  # None keeps the parent's, and lets `diversify` move to a related task


class ProceduralTaskState:
    """Holds one parent per route and complexity, so its size does not grow with the number of rows."""

    def __init__(self, task: Task, settings: Settings) -> None:
        order = settings.order
        target_pass_rate = (order.min_pass_rate + order.max_pass_rate) / 2
        self.search = ComplexityBand() if settings.has_trainer else ComplexitySearch(target_pass_rate)
        self._task = task
        self._ordered_agents = order.agents
        self._depth_limit = settings.steer.rewrite_depth_limit
        self._parents: dict[Route, dict[int, Problem]] = {Route.UP: {}, Route.DOWN: {}}
        self._reversible_parent: Problem | None = None
        self._success_rate = 1.0
        self._consecutive_failures = 0
        self._ceiling = float(task.max_complexity)
        complexities = [
            complexity
            for complexity in range(task.max_complexity + 1)
            if order.min_level <= compute_level(round(task.compute_difficulty(complexity), 3)) <= order.max_level
        ]
        self._matches_order = bool(complexities) and (not order.subjects or task.subject in order.subjects)
        self._min_complexity, self._max_complexity = min(complexities, default=0), max(complexities, default=0)

    def is_at_bound(self, parent: StoredProblem) -> bool:
        """Return whether the route of `parent` leads out of the range of complexities."""
        complexity = parent.problem.complexity or 0
        return complexity == 0 if parent.diagnosis.route == Route.DOWN else complexity + 1 > self._ceiling

    def compute_weight(self) -> float:
        """Return the task's relative share of requests, from 0 (it can make none) to 1."""
        if not any(self._parents.values()) or self._consecutive_failures >= _MAX_CONSECUTIVE_FAILURES:
            return 0
        fit = max(_MIN_FIT, self.search.compute_fit(int(self._ceiling)))
        return fit * self._success_rate**2 * (1 if self._matches_order else _MISMATCH_WEIGHT)

    def add_result(self, stored: StoredProblem) -> None:
        """Update the estimate from a diagnosed row of this task, and keep the row if it is a useful parent."""
        problem, diagnosis = stored.problem, stored.diagnosis
        complexity, is_inverse = problem.complexity or 0, problem.agent == Agent.REVERSE
        for parents in self._parents.values():  # a retest can change the route
            if (known := parents.get(complexity)) and known.id == problem.id:
                del parents[complexity]
        if self._reversible_parent and self._reversible_parent.id == problem.id:
            self._reversible_parent = None
        if diagnosis.pass_rate is None or diagnosis.route == Route.UNKNOWN or is_inverse:
            return
        self.search.add_result(complexity, diagnosis.pass_rate, diagnosis.attempts)
        if diagnosis.route == Route.UP and complexity + 1 > self._ceiling:
            self._ceiling = min(self._task.max_complexity, self._ceiling + _CEILING_RECOVERY)
        if problem.depth >= self._depth_limit:
            return
        known = self._parents[diagnosis.route].get(complexity)
        if known is None or problem.depth <= known.depth:
            self._parents[diagnosis.route][complexity] = problem
        if diagnosis.route == Route.DOWN and self._task.invert is not None:
            self._reversible_parent = problem

    def record_outcome(self, step: TaskStep, failure_reason: RejectionReason | None) -> None:
        self._success_rate += _SMOOTHING_FACTOR * ((failure_reason is None) - self._success_rate)
        self._consecutive_failures = 0 if failure_reason is None else self._consecutive_failures + 1
        complexity = step.complexity or 0
        if failure_reason in _GENERATOR_FAILURES and complexity > self.search.max_passed_complexity:
            self._ceiling = min(self._ceiling, complexity - 1)

    def withdraw_parents(self, withdrawn_ids: Set[str]) -> None:
        """Remove the parents in `withdrawn_ids`, and their descendants."""
        self._reversible_parent = None
        for route, parents in self._parents.items():
            self._parents[route] = {
                complexity: parent for complexity, parent in parents.items() if withdrawn_ids.isdisjoint(parent.lineage)
            }

    def sample_step(self, rng: Random) -> TaskStep:
        """Return a request for a row near the frontier. Call this only while `compute_weight` is above 0."""
        extra_complexity = rng.randint(0, self._consecutive_failures // _FAILURES_PER_EXTRA_COMPLEXITY)
        target = max(self._min_complexity, self.search.sample_complexity(rng) + extra_complexity)
        target = min(target, self._max_complexity, int(self._ceiling))
        steps = self._list_steps(target, rng)
        step = rng.choice([step for step in steps if step.agent in self._ordered_agents] or steps)
        if step.agent == Agent.REVERSE:
            self._reversible_parent = None
        return step

    def _list_steps(self, target: int, rng: Random) -> list[TaskStep]:
        """Return at least one step, and one for each agent that has a parent from which it can reach `target`."""
        name, passed, failed = self._task.name, self._parents[Route.UP], self._parents[Route.DOWN]
        steps = []
        if parent := self._select_parent([row for value, row in passed.items() if value < target], target):
            steps.append(TaskStep(name, parent, Agent.INCREASE.value, target))
        if parent := self._select_parent([row for value, row in failed.items() if value > target], target):
            steps.append(TaskStep(name, parent, Agent.REDUCE.value, target))
        if parent := passed.get(target):
            complexity = None if rng.random() < _RELATED_TASK_PROBABILITY else target
            steps.append(TaskStep(name, parent, Agent.DIVERSIFY.value, complexity))
        if (parent := self._reversible_parent) and parent.complexity == target:
            steps.append(TaskStep(name, parent, Agent.REVERSE.value, None))
        if steps:
            return steps
        if parent := self._select_parent(passed.values(), target):
            return [TaskStep(name, parent, Agent.DIVERSIFY.value, target)]
        return [TaskStep(name, failed[max(failed)], Agent.REDUCE.value, max(0, max(failed) - 1))]  # 0 is redrawn

    def _select_parent(self, parents: Collection[Problem], target: int) -> Problem | None:
        """Return the parent nearest to `target`, but prefer a shallow one, so that the depth limit is never reached."""
        shallow_depth = self._depth_limit // 2
        return min(
            parents,
            key=lambda parent: (max(parent.depth, shallow_depth), abs((parent.complexity or 0) - target)),
            default=None,
        )

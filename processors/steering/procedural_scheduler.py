"""Divides the exact engine's requests among the procedural tasks, and between them and all other parents."""

from collections.abc import Callable, Set
from random import Random

from ...schemas.events import StoredProblem
from ...schemas.outcomes import RejectionReason
from ...schemas.settings import Settings
from ...schemas.settings.pipeline import Routing
from ..curriculum import compute_pacing_gain
from ..curriculum.rating import estimate_difficulty
from ..exact.tasks.registry import find_task
from .procedural_task import ProceduralTaskState, TaskStep

# The total weight of the parents without a task is the task count (a task weighs at most 1), but at least this value.
_MIN_OTHER_WEIGHT = 8
# That weight is scaled by (mean child score without a task / mean child score with one) ** exponent. A child scores
# 1 if its attempts include a pass and a failure, as they do near the frontier. Its pacing gain breaks ties.
_SCORE_RATIO_EXPONENT = 4
_GAIN_WEIGHT = 0.1
_INITIAL_SCORE = 0.4
_MIN_OTHER_FACTOR = 0.1
_SMOOTHING_FACTOR = 0.01


class ProceduralScheduler:
    """Samples a task in proportion to its weight. Its state is separate from the frontier, so it is never evicted."""

    def __init__(self, settings: Settings, random_seed: str) -> None:
        self._settings = settings
        self._random = Random(random_seed)
        self._states: dict[str, ProceduralTaskState] = {}
        self._weights: dict[str, float] = {}
        self._mean_scores = {True: _INITIAL_SCORE, False: _INITIAL_SCORE}  # by whether the row has a task

    @property
    def has_work(self) -> bool:
        return any(self._weights.values())

    def add_result(self, stored: StoredProblem, target_difficulty: float) -> ProceduralTaskState | None:
        """Record a diagnosed row. Return the state of its task, or None if this scheduler does not steer the row."""
        name, pass_rate = stored.problem.task, stored.diagnosis.pass_rate
        if stored.problem.parent_id is not None and pass_rate is not None:
            gain = compute_pacing_gain(estimate_difficulty(stored.problem), target_difficulty)
            score, is_task = (0 < pass_rate < 1) + _GAIN_WEIGHT * gain, name is not None
            self._mean_scores[is_task] += _SMOOTHING_FACTOR * (score - self._mean_scores[is_task])
        if name is None:
            return None
        if name not in self._states:
            if self._settings.steer.routing != Routing.DIAGNOSED or (task := find_task(name)) is None:
                return None
            self._states[name] = ProceduralTaskState(task, self._settings)
        self._states[name].add_result(stored)
        self._update_weight(name)
        return self._states[name]

    def sample_step(self, has_other_parents: Callable[[], bool]) -> TaskStep | None:
        """Return the next request to a task, or None if another parent should get the request."""
        if not (total_weight := sum(self._weights.values())):
            return None
        other_score, task_score = self._mean_scores[False], self._mean_scores[True]
        factor = (
            max(_MIN_OTHER_FACTOR, (other_score / task_score) ** _SCORE_RATIO_EXPONENT)
            if other_score < task_score
            else 1
        )
        other_weight = max(_MIN_OTHER_WEIGHT, len(self._states)) * factor
        if self._random.uniform(0, total_weight + other_weight) > total_weight and has_other_parents():
            return None
        [name] = self._random.choices(list(self._weights), list(self._weights.values()))
        return self._states[name].sample_step(self._random)

    def record_outcome(self, step: TaskStep, failure_reason: RejectionReason | None) -> None:
        self._states[step.task_name].record_outcome(step, failure_reason)
        self._update_weight(step.task_name)

    def discount_results(self) -> None:
        """Reduce the weight of every task's results. Call this when the student's checkpoint changes."""
        for name, state in self._states.items():
            state.search.discount_results()
            self._update_weight(name)

    def withdraw_parents(self, withdrawn_ids: Set[str]) -> None:
        for name, state in self._states.items():
            state.withdraw_parents(withdrawn_ids)
            self._update_weight(name)

    def _update_weight(self, name: str) -> None:
        self._weights[name] = self._states[name].compute_weight()

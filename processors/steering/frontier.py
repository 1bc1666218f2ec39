"""The frontier: a bounded priority queue of rewrite tasks, grouped by parent problem."""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from ...schemas.events import StoredProblem
from ...schemas.outcomes import RejectionReason
from ...schemas.problem import Engine
from .success_rates import SuccessRateTracker

_FAMILY_SURPLUS_SCALE = 12  # a family with this many requests more than the average has its weight halved
_BONUS_PER_DEPTH = 0.5  # prefers a deeper parent over another child of a shallower one
_MAX_BONUS_DEPTH = 4
_AGENT_COUNT_DECAY = 0.97  # per request
_SUBJECT_COUNT_DECAY = 0.998
_STALE_PRIORITY_RATIO = 0.8  # a task whose priority is below this fraction of its queued priority is requeued


@dataclass(slots=True, eq=False)
class RewriteTask:
    """A parent that one agent can rewrite on one engine, any number of times."""

    parent: StoredProblem
    agent: str
    engine: Engine
    kind: Hashable  # from `get_request_kind`
    requires_fallback: bool = False  # the exact engine can only hint or compose the parent
    value: float = 0.0  # the base priority, from the curriculum and the `[order]` filters
    request_count: int = 0
    consecutive_failures: int = 0  # requests that produced no row
    is_dropped: bool = False  # a dropped task is removed from its heap lazily


type TaskHeap = list[tuple[float, int, RewriteTask]]  # negated priority, insertion number, task


class Frontier:
    """Holds at most `capacity` parents, and evicts those with the lowest priority when it overflows.

    Each subject that has a queued task gets at least the fraction `subject_floor` of the requests, at any priority.
    """

    def __init__(self, capacity: int, subject_floor: float) -> None:
        self.capacity = capacity
        self.has_overflowed = False
        self._subject_floor = subject_floor
        self._tasks_by_parent: dict[str, list[RewriteTask]] = {}
        # For each engine, one heap per agent and subject.
        self._heaps: dict[Engine, dict[tuple[str, str], TaskHeap]] = {engine: defaultdict(list) for engine in Engine}
        self._insertion_numbers = itertools.count()
        self._family_request_counts = Counter[str]()  # by root id
        self._total_request_count = 0
        self._recent_agent_counts: dict[str, float] = defaultdict(float)
        self._recent_subject_counts: dict[str, float] = defaultdict(float)
        self._success_rates = SuccessRateTracker()

    def __len__(self) -> int:
        return len(self._tasks_by_parent)

    def get_parent(self, parent_id: str) -> StoredProblem | None:
        tasks = self._tasks_by_parent.get(parent_id)
        return tasks[0].parent if tasks else None

    def has_tasks(self, engine: Engine) -> bool:
        return any(self._refresh_heap_top(heap) for heap in self._heaps[engine].values())

    def set_tasks(self, parent_id: str, tasks: list[RewriteTask]) -> None:
        """Replace the tasks of `parent_id`. An empty list removes the parent."""
        for task in self._tasks_by_parent.pop(parent_id, ()):
            task.is_dropped = True
        if tasks:
            self._tasks_by_parent[parent_id] = tasks
            # A family with no requests must lower the average, or the first few families would get all requests.
            self._family_request_counts.setdefault(tasks[0].parent.problem.root_id, 0)
        for task in tasks:
            self.requeue_task(task)
        if len(self._tasks_by_parent) > self.capacity:
            self._evict_parents()

    def rescore_tasks(self, score_tasks: Callable[[list[RewriteTask]], None]) -> None:
        """Call `score_tasks` on the tasks of each parent, and reorder the queue."""
        for tasks in self._tasks_by_parent.values():
            score_tasks(tasks)
        self._rebuild_heaps()

    def withdraw_parents(self, withdrawn_ids: set[str]) -> None:
        """Remove the parents in `withdrawn_ids`, and their descendants."""
        for parent_id, tasks in list(self._tasks_by_parent.items()):
            if not withdrawn_ids.isdisjoint(tasks[0].parent.problem.lineage):
                self.set_tasks(parent_id, [])

    def pop_task(self, engine: Engine) -> RewriteTask | None:
        """Remove and return the next task for `engine`. An agent's share of requests grows with its top priority."""
        heaps = {key: heap for key, heap in self._heaps[engine].items() if self._refresh_heap_top(heap)}
        if not heaps:
            return None
        min_subject_count = self._subject_floor * sum(self._recent_subject_counts.values())
        starved_keys = [
            (agent, subject) for agent, subject in heaps if self._recent_subject_counts[subject] < min_subject_count
        ]

        def score_heap(key: tuple[str, str]) -> float:
            top_priority, agent = -heaps[key][0][0], key[0]
            return top_priority / (1 + self._recent_agent_counts[agent]) ** 2

        agent, subject = max(starved_keys or heaps, key=score_heap)
        _, _, task = heapq.heappop(heaps[agent, subject])
        _increment_with_decay(self._recent_subject_counts, subject, _SUBJECT_COUNT_DECAY)
        _increment_with_decay(self._recent_agent_counts, agent, _AGENT_COUNT_DECAY)
        task.request_count += 1
        self._family_request_counts[task.parent.problem.root_id] += 1
        self._total_request_count += 1
        return task

    def record_outcome(self, task: RewriteTask, failure_reason: RejectionReason | None) -> None:
        """Update the success rate for `task`. A failed request does not count toward its subject's floor."""
        self._success_rates.record_outcome(task.kind, failure_reason)
        if failure_reason is not None:
            subject = task.parent.problem.subject
            self._recent_subject_counts[subject] = max(0.0, self._recent_subject_counts[subject] - 1)

    def requeue_task(self, task: RewriteTask) -> None:
        """Queue `task` at its current priority, unless it is dropped."""
        if not task.is_dropped:
            heap = self._heaps[task.engine][task.agent, task.parent.problem.subject]
            heapq.heappush(heap, (-self._compute_priority(task), next(self._insertion_numbers), task))

    def _compute_priority(self, task: RewriteTask) -> float:
        problem = task.parent.problem
        mean_family_count = self._total_request_count / (len(self._family_request_counts) or 1)
        family_surplus = max(0.0, self._family_request_counts[problem.root_id] - mean_family_count)
        depth_factor = 1 + _BONUS_PER_DEPTH * min(problem.depth, _MAX_BONUS_DEPTH)
        success_rate = self._success_rates.get_success_rate(task.kind)
        novelty = success_rate / (1 + task.request_count) / (1 + family_surplus / _FAMILY_SURPLUS_SCALE)
        return task.value * depth_factor * novelty**2

    def _refresh_heap_top(self, heap: TaskHeap) -> bool:
        """Remove dropped tasks and requeue stale ones until the top of `heap` is valid. Return False if it is empty."""
        while heap:
            negated_priority, _, task = heap[0]
            if not task.is_dropped and self._compute_priority(task) >= -negated_priority * _STALE_PRIORITY_RATIO:
                return True
            heapq.heappop(heap)
            self.requeue_task(task)
        return False

    def _evict_parents(self) -> None:
        """Remove the quarter of the parents with the lowest priority."""
        self.has_overflowed = True
        priorities = {
            parent_id: max(0.0 if task.is_dropped else self._compute_priority(task) for task in tasks)
            for parent_id, tasks in self._tasks_by_parent.items()
        }
        for parent_id in sorted(priorities, key=priorities.__getitem__)[: len(priorities) // 4]:
            self.set_tasks(parent_id, [])
        root_ids = {tasks[0].parent.problem.root_id for tasks in self._tasks_by_parent.values()}
        self._family_request_counts = Counter(
            {root_id: count for root_id, count in self._family_request_counts.items() if root_id in root_ids}
        )
        self._total_request_count = self._family_request_counts.total()
        self._rebuild_heaps()

    def _rebuild_heaps(self) -> None:
        for heaps in self._heaps.values():
            for heap in heaps.values():
                heap[:] = sorted(
                    (-self._compute_priority(task), insertion_number, task)
                    for _, insertion_number, task in heap
                    if not task.is_dropped
                )


def _increment_with_decay(counts: dict[str, float], key: str, decay: float) -> None:
    for name in counts:
        counts[name] *= decay
    counts[key] += 1

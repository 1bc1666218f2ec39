"""Draws more seeds from the factory's procedural tasks, since a child needs a parent that has been attempted.

They fill the trainer's first batches, and replace the seeds that fall into the test split.
"""

import asyncio
import secrets
from collections import Counter
from itertools import cycle, islice

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...processors.exact.tasks.problems import generate_problems
from ...processors.exact.tasks.registry import find_task
from ...schemas.problem import Problem
from ...schemas.teacher_tasks import is_teacher_task
from ..operations.ingestion import ingest_seeds

_SURPLUS_FACTOR = 1.25  # for the seeds that SCREEN rejects
_BATCHING_DELAY_S = 0.1

type SeedKind = tuple[str, int]  # task name and complexity


class TaskSeedSource:
    def __init__(self, lake: Lake, cluster: Cluster) -> None:
        self._lake = lake
        self._cluster = cluster
        self._kinds: dict[SeedKind, None] = {}  # of the known seeds; used as an ordered set
        self._requested_counts = Counter[SeedKind]()
        self._has_requests = asyncio.Event()  # stays set until the requested seeds are queued

    @property
    def is_busy(self) -> bool:
        return self._has_requests.is_set()

    def record_problem(self, problem: Problem) -> None:
        if kind := _get_seed_kind(problem):
            self._kinds[kind] = None

    def replace_seed(self, problem: Problem) -> None:
        """Request another seed like `problem`, if that is the seed of a task."""
        if kind := _get_seed_kind(problem):
            self._requested_counts[kind] += 1
            self._has_requests.set()

    def request_seeds(self, count: int) -> None:
        """Request enough seeds for about `count` new problems, divided among the known tasks, if there are any."""
        if self._kinds:
            self._requested_counts.update(islice(cycle(self._kinds), round(count * _SURPLUS_FACTOR)))
            self._has_requests.set()

    async def queue_requested_seeds(self) -> None:
        """Serve the requests until cancelled."""
        while await self._has_requests.wait():
            await asyncio.sleep(_BATCHING_DELAY_S)
            counts, self._requested_counts = self._requested_counts, Counter()
            await asyncio.to_thread(self._ingest_seeds, counts)
            if not self._requested_counts:
                self._has_requests.clear()

    def _ingest_seeds(self, counts: Counter[SeedKind]) -> None:
        seeds = [
            seed
            for (name, complexity), count in counts.items()
            if (task := find_task(name)) and complexity <= task.max_complexity
            for seed in generate_problems(task, complexity, count, first_seed=secrets.randbits(31))
        ]
        ingest_seeds(seeds, self._lake, self._cluster)


def _get_seed_kind(problem: Problem) -> SeedKind | None:
    """Return None for a teacher's task too, whose generator runs only in the sandbox."""
    if problem.parent_id or problem.task is None or problem.complexity is None or is_teacher_task(problem.task):
        return None
    return problem.task, problem.complexity

"""Admits new and stored problems to the buffer of the active `feed` stage."""

import asyncio
import time
from collections.abc import Set

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...infra.lake.queries.feed import read_stored_problems
from ...schemas.events import Candidate
from ...schemas.lineage import get_family_ids
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Problem
from ...schemas.settings import Settings
from ..caches.exclusion_cache import ExclusionCache
from ..monitoring.feed_metrics import FeedMetrics
from .buffer import Entry, Outcome, ProblemBuffer, Reported, Unattempted
from .families import FamilyGate
from .lookup import read_candidates
from .sampler import Sampler, find_exclusion_reason
from .supply import SupplyMonitor
from .task_seeds import TaskSeedSource

_UPDATE_INTERVAL_S = 0.2
_PROBLEMS_PER_YIELD = 500


class Inventory:
    def __init__(
        self,
        settings: Settings,
        lake: Lake,
        cluster: Cluster,
        exclusions: ExclusionCache,
        metrics: FeedMetrics,
    ) -> None:
        self.buffer = ProblemBuffer(settings.feed)
        self.task_seeds = TaskSeedSource(lake, cluster)
        self._settings = settings
        self._metrics = metrics
        self._lake = lake
        self._cluster = cluster
        self._exclusions = exclusions
        self._families = FamilyGate(lake, settings.training.held_out_share)
        self._supply = SupplyMonitor(settings, cluster)
        self._sampler = Sampler(self.buffer, self._supply, self.task_seeds, exclusions)
        self._lookup_lock = asyncio.Lock()
        self._policy_generation = 0  # `ExclusionCache.generation` when the stored problems were last loaded

    async def load_stored_problems(self) -> None:
        """Add the newest `feed.max_stored` rows that the buffer does not have."""
        policy, self._policy_generation = await self._exclusions.get_policy(), self._exclusions.generation
        rows = await asyncio.to_thread(read_stored_problems, self._lake, self._settings.feed.max_stored)
        await self._families.record_families({family_id for row in rows for family_id in get_family_ids(row.problem)})
        now = time.monotonic()
        for index, (problem, pass_rate, failure_count, age_s) in enumerate(rows):
            is_allowed = policy.get_exclusion_reason(problem, match_statement=False) is None
            if is_allowed and await self._families.is_servable(problem) and problem.id not in self.buffer.entries:
                candidate = Candidate(problem=problem, retest=True, failures=failure_count)
                self.buffer.add_entry(Entry(candidate, now - age_s), pass_rate)
                self.task_seeds.record_problem(problem)
            if index % _PROBLEMS_PER_YIELD == 0:
                await asyncio.sleep(0)

    async def update_periodically(self) -> None:
        while True:
            await asyncio.sleep(_UPDATE_INTERVAL_S)
            self.buffer.expire_entries(time.monotonic())
            await self._sampler.prefill_buffer()
            if self._exclusions.generation != self._policy_generation:  # removing a holdout restores rows
                await self.load_stored_problems()

    async def offer_candidate(self, candidate: Candidate) -> Outcome:
        """Offer a new problem to the trainer, and return what became of it."""
        problem = candidate.problem
        if candidate.retest:  # queued for an earlier student; stored problems are served anyway
            return Reported()
        is_servable, policy = await self._families.is_servable(problem), await self._exclusions.get_policy()
        entry = Entry(candidate, time.monotonic(), asyncio.Future())
        if known_entry := self.buffer.entries.get(problem.id):
            if known_entry.candidate.problem.origin == problem.origin:  # a second delivery
                return await asyncio.shield(known_entry.outcome) if known_entry.outcome else Reported()
            if (rejection := find_exclusion_reason(known_entry, policy)) is None:
                return Rejection(RejectionReason.DUPLICATE, "another request produced the same statement")
            self.buffer.remove_entry(problem.id, rejection)
        if rejection := find_exclusion_reason(entry, policy):
            return rejection
        if not is_servable:
            self.task_seeds.replace_seed(problem)
            return Unattempted()
        self.task_seeds.record_problem(problem)
        outcome = entry.outcome
        assert outcome is not None
        self.buffer.add_entry(entry)
        self._supply.record_activity()
        return await outcome

    async def lease_problems(self, count: int) -> list[Problem]:
        entries = await self._sampler.lease_entries(count)
        for entry in entries:
            self._metrics.record_served_problem(entry.age_s or 0, is_new=entry.outcome is not None)
        return [entry.candidate.problem for entry in entries]

    async def find_candidates(self, problem_ids: Set[str]) -> dict[str, Candidate]:
        entries = self.buffer.entries
        candidates = {problem_id: entries[problem_id].candidate for problem_id in entries.keys() & problem_ids}
        if len(candidates) < len(problem_ids):
            async with self._lookup_lock:  # a replay usually adds the problems to the buffer meanwhile
                candidates |= {problem_id: entries[problem_id].candidate for problem_id in entries.keys() & problem_ids}
                if missing_ids := problem_ids - candidates.keys():
                    found = await asyncio.to_thread(read_candidates, self._lake, self._cluster, missing_ids)
                    candidates |= {
                        problem_id: candidate
                        for problem_id, candidate in found.items()
                        if await self._families.is_servable(candidate.problem)
                    }
        return candidates

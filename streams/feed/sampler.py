"""Fills a sample from the buffer: applies the exclusions, and waits for problems that are on their way."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import cycle, islice

from ...processors.screening.exclusion import ExclusionPolicy
from ...schemas.outcomes import Rejection
from ..caches.exclusion_cache import ExclusionCache
from .buffer import Entry, ProblemBuffer
from .supply import QUIET_S, SupplyMonitor
from .task_seeds import TaskSeedSource

_MAX_POLICY_AGE_S = 0.1  # less than a command that changes a holdout takes to exit
_POLL_INTERVAL_S = 0.05
_MAX_WAIT_S = 60  # for distinct problems, if there are any to repeat
_MAX_SEED_REQUESTS = 3  # per sample
_MAX_PREFETCH_S = 10  # an older lease is renewed before more seeds are drawn


@dataclass(slots=True)
class _Sample:
    count: int
    started_at: float
    entries: dict[str, Entry] = field(default_factory=dict)
    seed_request_count: int = 0


class Sampler:
    def __init__(
        self, buffer: ProblemBuffer, supply: SupplyMonitor, task_seeds: TaskSeedSource, exclusions: ExclusionCache
    ) -> None:
        self._buffer = buffer
        self._supply = supply
        self._task_seeds = task_seeds
        self._exclusions = exclusions
        self._lock = asyncio.Lock()  # requests are filled in order, so that they do not starve each other
        self._needs_prefill = True

    async def prefill_buffer(self) -> None:
        """Once the pipeline is idle before the first request, draw seeds, so that the trainer need not wait."""
        if self._needs_prefill and self._buffer.entries and await self._supply.measure_idle_time() > QUIET_S:
            missing_count = self._buffer.demand.get_target_count() - len(self._buffer.entries)
            if self._needs_prefill and missing_count > 0:
                self._task_seeds.request_seeds(missing_count)
            self._needs_prefill = False

    async def lease_entries(self, count: int) -> list[Entry]:
        """Return `count` entries. Leased problems, and then repeats, fill the sample if no others are coming."""
        sample, self._needs_prefill = _Sample(count, time.monotonic()), False
        self._buffer.demand.record_request(count, sample.started_at)
        try:
            async with self._lock:
                while not await self._fill_sample(sample, renew_leases=False):
                    if not await self._expect_more_problems(sample) and await self._fill_sample(
                        sample, renew_leases=True
                    ):
                        self._supply.is_exhausted = True
                        break
                    await asyncio.sleep(_POLL_INTERVAL_S)
        except BaseException:
            self._buffer.release_entries(sample.entries)
            raise
        return list(islice(cycle(sample.entries.values()), count))

    async def _fill_sample(self, sample: _Sample, renew_leases: bool) -> bool:
        """Add entries to `sample`, and remove those that are now excluded. Return whether it can be served.

        With `renew_leases`, it also takes the oldest leased entries, and can be served if it has any entry.
        """
        policy, now = await self._exclusions.get_policy(_MAX_POLICY_AGE_S), time.monotonic()
        entries = sample.entries = self._filter_entries(sample.entries.values(), policy)
        while new_entries := self._buffer.lease_entries(sample.count - len(entries), now):
            entries |= self._filter_entries(new_entries, policy)
        if not renew_leases:
            return len(entries) == sample.count
        renewed_entries = self._buffer.renew_oldest_leases(sample.count - len(entries), entries, now)
        entries |= self._filter_entries(renewed_entries, policy)
        return bool(entries)

    async def _expect_more_problems(self, sample: _Sample) -> bool:
        """Return whether more problems can arrive soon. Request task seeds if nothing else is on its way."""
        waited_s = time.monotonic() - sample.started_at
        if self._supply.is_exhausted or waited_s > _MAX_WAIT_S:
            return False
        if self._task_seeds.is_busy:
            self._supply.record_activity()
        if not (idle_s := await self._supply.measure_idle_time()):
            return True
        has_old_lease = sample.started_at - self._buffer.get_oldest_lease_time(sample.started_at) > _MAX_PREFETCH_S
        if sample.seed_request_count < _MAX_SEED_REQUESTS and not has_old_lease and not self._task_seeds.is_busy:
            sample.seed_request_count += 1
            self._task_seeds.request_seeds(sample.count - len(sample.entries))
        return self._task_seeds.is_busy or min(idle_s, waited_s) < QUIET_S

    def _filter_entries(self, entries: Iterable[Entry], policy: ExclusionPolicy) -> dict[str, Entry]:
        """Return the entries that may be served, by id, and remove the others from the buffer."""
        allowed_entries = {}
        for entry in entries:
            problem_id = entry.candidate.problem.id
            if (rejection := find_exclusion_reason(entry, policy)) is None:
                allowed_entries[problem_id] = entry
            elif self._buffer.entries.get(problem_id) is entry:  # a corrected seed may have replaced it
                self._buffer.remove_entry(problem_id, rejection)
        return allowed_entries


def find_exclusion_reason(entry: Entry, policy: ExclusionPolicy) -> Rejection | None:
    """Return why `entry` is excluded, or None. Its statement is matched once for each version of the holdouts."""
    needs_match = bool(policy.holdouts.ids) and entry.checked_holdouts is not policy.holdouts
    rejection = policy.get_exclusion_reason(entry.candidate.problem, match_statement=needs_match)
    if rejection is None:
        entry.checked_holdouts = policy.holdouts
    return rejection

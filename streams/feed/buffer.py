"""The problems that the feed can serve, with their leases. `FeedPolicy` decides which come next."""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ...processors.feed import FeedPolicy
from ...processors.router import decide_route
from ...schemas.events import Candidate, FeedLoad
from ...schemas.outcomes import Attempt, Rejection, Verdict
from ...schemas.problem import Route
from ...schemas.settings.feed import FeedSettings
from .demand import DemandEstimator
from .messages import MAX_BATCH_SIZE

_OVERDUE_BUFFER_COUNT = 2  # a new problem is overdue once this many buffers of others have been served
_MAX_LEASE_COUNT = 4 * MAX_BATCH_SIZE
_MAX_CONSECUTIVE_EXPIRIES = 3  # of one problem's leases
_NO_STEP = -1
_MIN_LEASE_S = 5
_TURNAROUND_MULTIPLIER = 4
_MAX_RECENT_TURNAROUNDS = 4096


class Reported:
    """The outcome of a new problem whose rollouts are in Kafka."""


class Unattempted:
    """The outcome of a new problem that is stored without attempts."""


type Outcome = Reported | Unattempted | Rejection


@dataclass(slots=True)
class Entry:
    candidate: Candidate
    observed_at: float  # when it arrived, or when its last group did
    outcome: asyncio.Future[Outcome] | None = None  # set while it is new, which keeps its record unacknowledged
    age_s: float | None = None  # the time since `observed_at`, when it was last served
    lease_count: int = 0
    expiry_count: int = 0  # leases that have expired since its last rollouts
    checked_holdouts: object = None  # the `HoldoutMatcher` that its statement last passed


class ProblemBuffer:
    """Its methods take the time from `time.monotonic`, and never wait."""

    def __init__(self, settings: FeedSettings) -> None:
        self.entries: dict[str, Entry] = {}
        self.demand = DemandEstimator(settings.buffer)
        self._settings = settings
        self._policy = FeedPolicy(capacity=settings.max_stored + settings.buffer)
        self._served_count = 0
        self._waiting = OrderedDict[str, int]()  # new and not leased, with `_served_count` on arrival
        self._leases = OrderedDict[str, float]()  # with the time of the sample
        self._new_count = 0
        self._turnarounds_s = deque[float](maxlen=_MAX_RECENT_TURNAROUNDS)  # from a sample to its first rollouts
        self._last_reported_lease_at = 0.0

    def measure_load(self) -> FeedLoad:
        return FeedLoad(
            waiting_count=len(self._waiting),
            target_count=self.demand.get_target_count(),
            leased_count=self._new_count - len(self._waiting),
        )

    def get_oldest_lease_time(self, default: float) -> float:
        return next(iter(self._leases.values()), default)

    def add_entry(self, entry: Entry, pass_rate: float | None = None) -> None:
        problem = entry.candidate.problem
        self.entries[problem.id] = entry
        if entry.outcome is not None:
            self._new_count += 1
            self._waiting[problem.id] = self._served_count
        if evicted_id := self._policy.add_problem(problem, pass_rate):
            self.remove_entry(evicted_id, Unattempted())

    def remove_entry(self, problem_id: str, outcome: Outcome) -> None:
        if entry := self.entries.pop(problem_id, None):
            self._finish_entry(entry, outcome)
            self._leases.pop(problem_id, None)
            self._policy.remove_problems([problem_id])

    def lease_entries(self, count: int, now: float) -> list[Entry]:
        """Lease up to `count` entries that are not leased."""
        return [self._lease_entry(problem_id, now) for problem_id in self._policy.select_problems(count)]

    def renew_oldest_leases(self, count: int, skipped_ids: Iterable[str], now: float) -> list[Entry]:
        """Lease again up to `count` of the entries that have been leased longest."""
        skipped_ids = set(skipped_ids)
        problem_ids = [problem_id for problem_id in self._leases if problem_id not in skipped_ids][:count]
        return [self._lease_entry(problem_id, now) for problem_id in problem_ids]

    def release_entries(self, problem_ids: Iterable[str]) -> None:
        """Make the leased ones among `problem_ids` available again."""
        leased_ids = [problem_id for problem_id in problem_ids if self._leases.pop(problem_id, None) is not None]
        self._policy.release_problems(leased_ids)
        for problem_id in leased_ids:
            if self.entries[problem_id].outcome is not None:
                self._waiting[problem_id] = self._served_count

    def record_rollouts(self, problem_id: str, attempts: Sequence[Attempt], step: int, now: float) -> None:
        """End the lease of the problem, and pass the result to the policy."""
        if (entry := self.entries.get(problem_id)) is None:
            return
        if (leased_at := self._leases.pop(problem_id, None)) is not None:
            self._turnarounds_s.append(now - leased_at)
            self._last_reported_lease_at = max(self._last_reported_lease_at, leased_at)
        verdicts = [attempt.verdict for attempt in attempts]
        graded_count = len(verdicts) - verdicts.count(Verdict.UNKNOWN)
        self._policy.record_group(problem_id, verdicts.count(Verdict.CORRECT), graded_count, step)
        entry.observed_at, entry.expiry_count = now, 0
        self._finish_entry(entry, Reported())

    def record_route(self, problem_id: str, attempts: Sequence[Attempt]) -> None:
        """Count a closed group in the problem's failures, if it is one."""
        if (entry := self.entries.get(problem_id)) and decide_route(attempts) == Route.DOWN:
            entry.candidate = replace(entry.candidate, failures=entry.candidate.failures + 1)

    def expire_entries(self, now: float) -> None:
        """Release the leases that have expired, and free the buffer slots of new problems that are overdue."""
        for problem_id in self._find_expired_leases(now):
            self._expire_lease(problem_id)
        max_served_count = self._served_count - _OVERDUE_BUFFER_COUNT * self.demand.get_target_count()
        while self._waiting and next(iter(self._waiting.values())) < max_served_count:
            self._finish_entry(self.entries[next(iter(self._waiting))], Unattempted())  # it can still be selected

    def _expire_lease(self, problem_id: str) -> None:
        """Offer the problem again, with the priority of a failed one after `_MAX_CONSECUTIVE_EXPIRIES`.

        A trainer can discard a problem every time, as verl does if its prompt is too long. Such problems would
        otherwise accumulate in every sample, and block the committed offset of `offered`.
        """
        entry = self.entries[problem_id]
        entry.expiry_count += 1
        if entry.expiry_count < _MAX_CONSECUTIVE_EXPIRIES:
            self.release_entries([problem_id])
        else:
            del self._leases[problem_id]
            self._policy.record_group(problem_id, pass_count=0, attempt_count=0, step=_NO_STEP)
            self._finish_entry(entry, Unattempted())

    def _find_expired_leases(self, now: float) -> list[str]:
        """Return the leases older than `lease_s`, or than a few turnarounds if a later sample has been reported."""
        timeout_s = max(_MIN_LEASE_S, _TURNAROUND_MULTIPLIER * max(self._turnarounds_s, default=0))
        cutoff = max(now - self._settings.lease_s, min(now - timeout_s, self._last_reported_lease_at))
        expired_ids = []
        for problem_id, leased_at in self._leases.items():
            if leased_at >= cutoff and len(self._leases) - len(expired_ids) <= _MAX_LEASE_COUNT:
                break
            expired_ids.append(problem_id)
        return expired_ids

    def _lease_entry(self, problem_id: str, now: float) -> Entry:
        entry = self.entries[problem_id]
        entry.age_s = round(now - entry.observed_at, 3)
        entry.lease_count += 1
        self._waiting.pop(problem_id, None)
        self._leases[problem_id] = now
        self._leases.move_to_end(problem_id)
        self._served_count += 1
        return entry

    def _finish_entry(self, entry: Entry, outcome: Outcome) -> None:
        """Resolve a new entry. Its later events are retests, which need neither its usage nor its long reasoning."""
        if (future := entry.outcome) is None:
            return
        candidate, entry.outcome = entry.candidate, None
        entry.candidate = replace(candidate, problem=replace(candidate.problem, reasoning=None), usage=(), retest=True)
        self._waiting.pop(candidate.problem.id, None)
        self._new_count -= 1
        if not future.done():  # it is cancelled if the partition was lost
            future.set_result(outcome)

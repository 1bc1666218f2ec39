"""Selects the problems that are most likely to give an RL trainer a group of unequal rewards."""

from collections import deque
from collections.abc import Iterable

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from ...schemas.problem import Problem
from .allocation import compute_bucket_shares, sample_buckets
from .buckets import BucketKey, Outcome, classify_outcome, compute_bucket_key
from .value_model import ValueModel, grow_array

DEFAULT_CAPACITY = 1_000_000

# An attempted problem is not selected again until this many others, or this fraction of all problems, have been.
_MAX_COOLDOWN_COUNT, _MAX_COOLDOWN_FRACTION = 1024, 0.125
# The factor on a bucket's size when the largest is chosen for an eviction, by `Outcome`.
_EVICTION_WEIGHTS = np.array([1 if outcome in (Outcome.FAILED, Outcome.PASSED) else 0.02 for outcome in Outcome])


class _Entry(Struct, gc=False):
    """A problem's state. A queue's reference to an entry is obsolete once `FeedPolicy._entries` has another."""

    id: str
    bucket: int
    is_queued: bool = False  # in its bucket; False while it is leased or in its cooldown
    is_leased: bool = False
    # The latest group, which further rollouts of the same step extend. `group_bucket` is where it was served from.
    group_bucket: int = 0
    step: int | None = None  # None once a new lease has closed the group
    pass_count: int = 0
    attempt_count: int = 0


class FeedPolicy:
    """Holds the ids of at most `capacity` problems, in first-in first-out buckets. It is not thread-safe.

    A selected problem is leased: it is not selected again until `record_group` or `release_problems` names it.
    """

    def __init__(self, capacity: int = DEFAULT_CAPACITY, random_seed: int | None = None) -> None:
        self._capacity = capacity
        self._rng = np.random.default_rng(random_seed)
        self._model = ValueModel()
        self._entries: dict[str, _Entry] = {}
        self._queues: list[deque[_Entry]] = []
        self._sizes = np.zeros(1, np.intp)  # of `_queues`, without obsolete entries
        self._cooldown_queue = deque[tuple[int, _Entry]]()  # with `_selected_count` when the entry was added
        self._selected_count = self._leased_count = 0

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, problem_id: str) -> bool:
        return problem_id in self._entries

    @property
    def available_count(self) -> int:
        """The most problems that `select_problems` can return now."""
        return len(self._entries) - self._leased_count

    def add_problem(self, problem: Problem, pass_rate: float | None = None) -> str | None:
        """Add `problem`, unless it is known. `pass_rate` is that of its latest diagnosis, if it has one.

        Return the id that was evicted to stay within the capacity, if any: the oldest of a large, low-value bucket.
        """
        if problem.id in self._entries:
            return None
        evicted_id = None
        if len(self._entries) >= self._capacity:
            if not self._sizes.any():
                return problem.id
            weights = _EVICTION_WEIGHTS[self._model.buckets["outcome"]]
            evicted_id = self._pop_entry(int((self._sizes[: len(weights)] * weights).argmax())).id
            del self._entries[evicted_id]
        bucket = self._register_bucket(compute_bucket_key(problem))
        if pass_rate is not None:
            bucket = self._find_next_bucket(bucket, pass_rate)
        self._enqueue_entry(_Entry(problem.id, bucket))
        return evicted_id

    def remove_problems(self, problem_ids: Iterable[str]) -> None:
        for problem_id in problem_ids:
            self._detach_entry(problem_id)

    def record_group(self, problem_id: str, pass_count: int, attempt_count: int, step: int) -> None:
        """Record graded rollouts of a problem, and end its lease. Calls of one lease and `step` form one group.

        `attempt_count` excludes rollouts that could not be checked, and may be 0. An unknown id is ignored.
        """
        if not 0 <= pass_count <= attempt_count:
            raise ValueError(f"pass_count is {pass_count}, and must be between 0 and attempt_count ({attempt_count})")
        if (entry := self._detach_entry(problem_id)) is None:
            return
        if entry.step != step:
            entry.group_bucket, entry.step, entry.pass_count, entry.attempt_count = entry.bucket, step, 0, 0
        elif entry.attempt_count:
            self._model.add_group(entry.group_bucket, entry.pass_count / entry.attempt_count, weight=-1)
        entry.pass_count += pass_count
        entry.attempt_count += attempt_count
        pass_rate = entry.pass_count / max(1, entry.attempt_count)  # a group with no reward is as useless as a failure
        if entry.attempt_count:
            self._model.add_group(entry.group_bucket, pass_rate)
        entry.bucket = self._find_next_bucket(entry.bucket, pass_rate)
        self._entries[problem_id] = entry
        self._cooldown_queue.append((self._selected_count, entry))
        if len(self._cooldown_queue) > self._capacity:
            self._end_oldest_cooldown()

    def release_problems(self, problem_ids: Iterable[str]) -> None:
        """End the leases of problems that were never reported. Each is the next to be selected from its bucket."""
        for problem_id in problem_ids:
            if (entry := self._entries.get(problem_id)) and entry.is_leased:
                entry.is_leased = False
                self._leased_count -= 1
                self._enqueue_entry(entry)
                self._queues[entry.bucket].rotate()

    def select_problems(self, count: int) -> list[str]:
        """Lease `count` distinct problems, or `available_count` if that is less. Return their ids in random order."""
        count = min(count, self.available_count)
        if count <= 0:
            return []
        self._model.decay_statistics()
        self._end_cooldowns(count)
        selected_ids: list[str] = []
        sizes = self._sizes[: len(self._model.keys)]
        while len(selected_ids) < count:  # repeats if a bucket has fewer problems than its share
            shares = compute_bucket_shares(self._model, sizes)
            for bucket in sample_buckets(shares, count - len(selected_ids), self._rng).tolist():
                if sizes[bucket]:
                    entry = self._pop_entry(bucket)
                    entry.is_leased, entry.step = True, None
                    selected_ids.append(entry.id)
        self._selected_count += count
        self._leased_count += count
        self._rng.shuffle(selected_ids)
        return selected_ids

    def _register_bucket(self, key: BucketKey) -> int:
        if (bucket := self._model.register_bucket(key)) == len(self._queues):
            self._sizes = grow_array(self._sizes, bucket)
            self._queues.append(deque())
        return bucket

    def _find_next_bucket(self, bucket: int, pass_rate: float) -> int:
        return self._register_bucket(self._model.keys[bucket]._replace(outcome=classify_outcome(pass_rate)))

    def _end_cooldowns(self, min_queued_count: int) -> None:
        """Queue the entries whose cooldown is over, and then others until `min_queued_count` entries are queued."""
        cutoff = self._selected_count - min(_MAX_COOLDOWN_COUNT, _MAX_COOLDOWN_FRACTION * len(self._entries))
        missing_count = min_queued_count - int(self._sizes.sum())
        while self._cooldown_queue and (missing_count > 0 or self._cooldown_queue[0][0] <= cutoff):
            missing_count -= self._end_oldest_cooldown()

    def _end_oldest_cooldown(self) -> bool:
        """Return whether an entry was queued, which an obsolete one is not."""
        _, entry = self._cooldown_queue.popleft()
        if is_current := self._is_current(entry):
            self._enqueue_entry(entry)
        return is_current

    def _is_current(self, entry: _Entry) -> bool:
        return self._entries.get(entry.id) is entry

    def _enqueue_entry(self, entry: _Entry) -> None:
        entry.is_queued = True
        self._entries[entry.id] = entry
        self._queues[entry.bucket].append(entry)
        self._sizes[entry.bucket] += 1

    def _pop_entry(self, bucket: int) -> _Entry:
        while not self._is_current(entry := self._queues[bucket].popleft()):
            pass
        entry.is_queued = False
        self._sizes[bucket] -= 1
        return entry

    def _detach_entry(self, problem_id: str) -> _Entry | None:
        """Remove the entry of `problem_id`, and return a copy that no queue refers to."""
        if (entry := self._entries.pop(problem_id, None)) is None:
            return None
        self._leased_count -= entry.is_leased
        if entry.is_queued:
            self._sizes[entry.bucket] -= 1
            if len(queue := self._queues[entry.bucket]) > 2 * self._sizes[entry.bucket]:
                self._queues[entry.bucket] = deque(filter(self._is_current, queue))
        return replace(entry, is_queued=False, is_leased=False)

"""Merges the rollouts of one problem and step, which can arrive in several requests, into one group.

The trainer never says that a group is complete. A group closes when it has the size of the groups of earlier steps, or
after a timeout that follows the gaps between parts. Later rollouts start another group.
"""

import asyncio
from collections import deque
from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from ...schemas.events import AttemptedEvent, TextParts
from ...schemas.outcomes import Attempt
from .bounded_dict import BoundedDict

MAX_GROUP_SIZE = 256
MAX_GROUP_CHARS = 16_000_000

_MIN_TIMEOUT_S, _MAX_TIMEOUT_S = 2.0, 300.0
_GAP_MULTIPLIER = 2
_MAX_RECENT_GROUPS = 20_000
_SIZE_SAMPLE_COUNT = 256
_GAP_STEP_COUNT = 8  # the longest gap of this many recent steps sets the timeout

type GroupKey = tuple[str, int, int]  # problem id, step and lease number


@dataclass(slots=True)
class OpenGroup:
    """The parts of a group so far. `sent` is set once the broker has the merged event, or `error` is set."""

    first_part: AttemptedEvent
    age_s: float | None
    updated_at: float = 0.0
    attempts: dict[str, Attempt] = field(default_factory=dict)  # by attempt id
    char_count: int = 0
    stored_texts: dict[str, TextParts] = field(default_factory=dict)  # the long responses that Kafka already has
    sent: asyncio.Event = field(default_factory=asyncio.Event)
    error: Exception | None = None

    def build_event(self) -> AttemptedEvent:
        assert self.first_part.group
        group = replace(self.first_part.group, attempt_ids=tuple(self.attempts), age_s=self.age_s)
        return replace(self.first_part, attempts=tuple(self.attempts.values()), group=group)


@dataclass(slots=True)
class _GroupHistory:
    """All parts of one problem and step, including those of closed groups."""

    updated_at: float
    age_s: float | None
    id_hashes: set[int] = field(default_factory=set)


class GroupCollector:
    def __init__(self, group_size: int | None) -> None:
        """If `group_size` is None, it is inferred."""
        self._is_size_inferred = group_size is None
        self._expected_size = min(group_size or MAX_GROUP_SIZE, MAX_GROUP_SIZE)
        self._open_groups: dict[GroupKey, OpenGroup] = {}  # least recently updated first
        self._complete_groups: list[OpenGroup] = []
        self._histories = BoundedDict[GroupKey, _GroupHistory](_MAX_RECENT_GROUPS)
        self._recent_steps = deque[int](maxlen=_GAP_STEP_COUNT)
        self._max_gaps_s = deque([0.0], maxlen=_GAP_STEP_COUNT)

    def add_part(
        self, part: AttemptedEvent, age_s: float | None, now: float, lease_number: int = 0
    ) -> tuple[OpenGroup, list[Attempt]]:
        """Return the group that `part` joins, and its attempts that are not repeats of recent ones.

        `lease_number` counts the problem's samples, which separates its groups if the trainer's step never changes.
        A repeat is still sent on, since its first delivery may have failed. The sink stores each attempt once.
        """
        assert part.group
        key = part.candidate.problem.id, part.group.step, lease_number
        if part.group.step not in self._recent_steps:
            self._start_step(part.group.step)
        history = self._histories[key] = self._histories.get(key) or _GroupHistory(now, age_s)
        group = self._open_groups.pop(key, None) or OpenGroup(part, history.age_s)
        new_attempts = []
        for attempt_id, attempt in zip(part.group.attempt_ids, part.attempts, strict=True):
            group.attempts[attempt_id] = attempt
            group.char_count += len(attempt.response)
            if hash(attempt_id) not in history.id_hashes:
                history.id_hashes.add(hash(attempt_id))
                new_attempts.append(attempt)
        if new_attempts and len(history.id_hashes) <= self._expected_size:
            self._max_gaps_s[-1] = max(self._max_gaps_s[-1], now - history.updated_at)
        group.updated_at = history.updated_at = now
        if len(group.attempts) >= self._expected_size or group.char_count >= MAX_GROUP_CHARS:
            self._complete_groups.append(group)
        else:
            self._open_groups[key] = group
        return group, new_attempts

    @property
    def has_complete_groups(self) -> bool:
        return bool(self._complete_groups)

    def pop_closed_groups(self, now: float) -> list[OpenGroup]:
        """Remove and return the groups that are complete, or that have timed out by `now`."""
        timeout_s = min(_MAX_TIMEOUT_S, max(_MIN_TIMEOUT_S, _GAP_MULTIPLIER * max(self._max_gaps_s)))
        expired_keys = []
        for key, group in self._open_groups.items():
            if now - group.updated_at < timeout_s:
                break
            expired_keys.append(key)
        groups, self._complete_groups = self._complete_groups, []
        return groups + [self._open_groups.pop(key) for key in expired_keys]

    def _start_step(self, step: int) -> None:
        """Infer the group size. The upper quartile ignores unfinished groups, and problems that were served twice."""
        self._recent_steps.append(step)
        self._max_gaps_s.append(0.0)
        if self._is_size_inferred and self._histories:
            histories = islice(reversed(self._histories.values()), _SIZE_SAMPLE_COUNT)
            sizes = sorted(len(history.id_hashes) for history in histories)
            size = sizes[len(sizes) * 3 // 4]
            self._expected_size = min(size, MAX_GROUP_SIZE) if size > 1 else MAX_GROUP_SIZE
            for key in [key for key, group in self._open_groups.items() if len(group.attempts) >= self._expected_size]:
                self._complete_groups.append(self._open_groups.pop(key))

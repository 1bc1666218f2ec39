"""Removes the rollouts that the lake already has from the sink's events.

Groups close on timeouts, so a replay or a repeated request can group the same rollouts differently. They are therefore
deduplicated one by one, in 8 bytes each.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from ...infra.lake import Lake
from ...infra.lake.queries.feed import read_rollout_ids, read_undiagnosed_rollout_ids
from ...processors.router import compute_pass_rate, decide_route
from ...schemas.events import CuratedEvent, RejectedEvent

_MAX_UNSORTED_KEYS = 200_000

type FinishedEvent = CuratedEvent | RejectedEvent


class RolloutDeduplicator:
    """It is invalid after a failed commit, like `LakeWriter`. Its methods block."""

    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self._sorted_keys: np.ndarray | None = None  # loaded for the first group
        self._recent_keys: set[int] = set()
        # A crash after the commit to `attempts` leaves groups whose diagnosis the replay must add.
        self._undiagnosed_groups: dict[str, list[str]] = {}  # attempt ids, by the first of them

    def filter_events(self, events: Sequence[FinishedEvent]) -> Iterator[FinishedEvent]:
        """Yield `events` with only their new rollouts. If an event has none, its `attempt_ids` become empty."""
        groups = [event.group for event in events if isinstance(event, CuratedEvent) and event.group]
        unseen_ids = self._register_ids([attempt_id for group in groups for attempt_id in group.attempt_ids])
        for event in events:
            if isinstance(event, RejectedEvent) or not event.group:
                yield event
                continue
            attempt_ids = event.group.attempt_ids
            new_ids = [attempt_id for attempt_id in attempt_ids if attempt_id in unseen_ids]
            unseen_ids.difference_update(new_ids)
            undiagnosed_groups = [
                self._undiagnosed_groups.pop(attempt_id)
                for attempt_id in self._undiagnosed_groups.keys() & attempt_ids
                if set(attempt_ids).issuperset(self._undiagnosed_groups[attempt_id])
            ]
            for selected_ids in filter(None, [*undiagnosed_groups, new_ids]) if undiagnosed_groups else [new_ids]:
                yield event if len(selected_ids) == len(attempt_ids) else _select_attempts(event, selected_ids)

    def _register_ids(self, attempt_ids: Sequence[str]) -> set[str]:
        """Return those of `attempt_ids` that no earlier call has seen, and that the lake does not have."""
        if not attempt_ids:
            return set()
        if self._sorted_keys is None:
            self._undiagnosed_groups = {ids[0]: ids for ids in read_undiagnosed_rollout_ids(self._lake)}
            self._sorted_keys = np.concatenate([_compute_keys([]), *map(_compute_keys, read_rollout_ids(self._lake))])
            self._sorted_keys.sort()
        elif len(self._recent_keys) > _MAX_UNSORTED_KEYS:
            recent_keys = np.sort(np.fromiter(self._recent_keys, np.uint64))
            self._sorted_keys = np.insert(self._sorted_keys, self._sorted_keys.searchsorted(recent_keys), recent_keys)
            self._recent_keys.clear()
        keys = _compute_keys(attempt_ids)
        absent_flags = self._sorted_keys.searchsorted(keys) == self._sorted_keys.searchsorted(keys, "right")
        new_keys = {
            attempt_id: key
            for attempt_id, key, is_absent in zip(attempt_ids, keys.tolist(), absent_flags.tolist(), strict=True)
            if is_absent and key not in self._recent_keys
        }
        self._recent_keys.update(new_keys.values())
        return set(new_keys)


def _compute_keys(attempt_ids: Iterable[str]) -> np.ndarray:
    """Return the first 64 bits of each id, which is 128 bits in hexadecimal."""
    return np.frombuffer(bytes.fromhex("".join(attempt_ids)), np.uint64)[::2]


def _select_attempts(event: CuratedEvent, attempt_ids: Collection[str]) -> CuratedEvent:
    assert event.group
    group = replace(event.group, attempt_ids=tuple(attempt_ids))
    if not attempt_ids:  # the diagnosis stays whole, since a crash may have left the problem's row unwritten
        return replace(event, group=group)
    attempts_by_id = dict(zip(event.group.attempt_ids, event.attempts, strict=True))
    attempts = tuple(attempts_by_id[attempt_id] for attempt_id in attempt_ids)
    diagnosis = replace(
        event.diagnosis, route=decide_route(attempts), pass_rate=compute_pass_rate(attempts), attempts=len(attempts)
    )
    return replace(event, group=group, attempts=attempts, diagnosis=diagnosis)

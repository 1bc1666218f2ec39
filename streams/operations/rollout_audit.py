"""Checks that each acknowledged rollout that Kafka still retains is stored or on its way."""

from collections.abc import Iterable, Iterator

from ...infra.lake import Lake
from ...infra.lake.queries.feed import read_rollout_ids
from ...schemas.events import AttemptedEvent, CuratedEvent, Event


class RolloutAudit:
    """Pass it the processed events first, then the pending ones, and then call `find_lost_ids`."""

    def __init__(self) -> None:
        self._problem_ids: dict[str, str] = {}  # by the attempt id of each rollout that has not been located

    def observe_processed(self, events: Iterable[Event]) -> Iterator[Event]:
        """Yield `events`, and record their rollouts."""
        for event in events:
            if isinstance(event, AttemptedEvent) and event.group:
                self._problem_ids |= dict.fromkeys(event.group.attempt_ids, event.candidate.problem.id)
            yield event

    def observe_pending(self, events: Iterable[Event]) -> Iterator[Event]:
        """Yield `events`, and mark their rollouts as located."""
        for event in events:
            if isinstance(event, AttemptedEvent | CuratedEvent) and event.group:
                self._mark_located(event.group.attempt_ids)
            yield event

    def find_lost_ids(self, lake: Lake) -> list[str]:
        """Return the attempt ids that are not in `attempts`, except those of rejected problems. Blocks."""
        for attempt_ids in read_rollout_ids(lake) if self._problem_ids else ():
            self._mark_located(attempt_ids)
        rejected_ids = {row[0] for row in lake.read_values("rejects", ["problem_id"])} if self._problem_ids else ()
        return [attempt_id for attempt_id, problem_id in self._problem_ids.items() if problem_id not in rejected_ids]

    def _mark_located(self, attempt_ids: Iterable[str]) -> None:
        for attempt_id in attempt_ids:
            self._problem_ids.pop(attempt_id, None)

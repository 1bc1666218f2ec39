"""Builds the events that report one commit to STEER, each within the size limit of an event."""

from collections.abc import Iterator
from itertools import batched

from msgspec.structs import replace

from ..infra.lake.writer import CommitResult
from ..processors.router import is_length_limited, select_mistake
from ..schemas.events import CommitEvent, CuratedEvent, FailedRequest, RejectedEvent, StoredProblem, encode_event

_MAX_STORED_BYTES = 32 << 10  # per event, unless one problem exceeds it; STEER blocks the event loop for each
_MAX_WITHDRAWN_IDS = 50_000  # per event


def build_commit_events(result: CommitResult, include_failed_attempts: bool) -> Iterator[CommitEvent]:
    stored_problems, byte_count = list[StoredProblem](), 0
    for event in result.committed_events:
        if isinstance(event, CuratedEvent):
            stored_problem = _build_stored_problem(event, include_failed_attempts)
            size = len(encode_event(stored_problem))
            if stored_problems and byte_count + size > _MAX_STORED_BYTES:
                yield CommitEvent(stored=tuple(stored_problems))
                stored_problems, byte_count = [], 0
            stored_problems.append(stored_problem)
            byte_count += size
    if stored_problems:
        yield CommitEvent(stored=tuple(stored_problems))
    failed_requests = tuple(
        FailedRequest(origin=event.origin, reason=event.rejection.reason)
        for event in result.committed_events
        if isinstance(event, RejectedEvent)
    )
    if failed_requests:
        yield CommitEvent(failed_requests=failed_requests)
    for withdrawn_ids in batched(result.withdrawn_ids, _MAX_WITHDRAWN_IDS, strict=False):
        yield CommitEvent(withdrawn=withdrawn_ids)


def _build_stored_problem(event: CuratedEvent, include_failed_attempts: bool) -> StoredProblem:
    """Omit the problem's reasoning, which STEER would otherwise keep in memory and copy into each request."""
    problem = replace(event.problem, reasoning=None)
    return StoredProblem(
        problem=problem,
        diagnosis=event.diagnosis,
        failed_attempt=select_mistake(event.attempts) if include_failed_attempts else None,
        is_length_limited=is_length_limited(event.attempts),
    )

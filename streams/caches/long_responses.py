"""Replaces the long responses in an event with references to stored texts, and back. Stages see only whole events."""

from collections.abc import Mapping

from msgspec import UNSET
from msgspec.structs import replace

from ...schemas.events import (
    EVENT_FORMAT_VERSION,
    MAX_EVENT_FORMAT_VERSION,
    AttemptedEvent,
    Candidate,
    CuratedEvent,
    Event,
    TextParts,
    TextReference,
)
from ...schemas.problem import Pool, Route
from ..runtime.event_context import EventContext
from .text_store import ExpiredTextError, TextStore, get_max_inline_chars

type EventWithAttempts = AttemptedEvent | CuratedEvent

_MAX_MARKER_CHARS = 256  # the markup, such as think tags, that a response adds to a completion's reasoning and text
_SEARCH_PREFIX_CHARS = 64


def count_referenced_bytes(event: EventWithAttempts) -> int:
    parts = (part for response_parts in event.response_parts or () for part in response_parts)
    return sum(part.size for part in parts if isinstance(part, TextReference))


async def store_responses(event: Event, texts: TextStore, context: EventContext) -> Event:
    """Return `event` with its long responses as references. Texts in `context.stored_texts` are not stored again."""
    if not isinstance(event, AttemptedEvent | CuratedEvent):
        return event
    # A response joins two fields of a completion, `reasoning` and `text`, and each has its own inline limit.
    max_inline_chars = 2 * get_max_inline_chars(len(event.attempts)) + _MAX_MARKER_CHARS
    if not context.stored_texts and all(len(attempt.response) <= max_inline_chars for attempt in event.attempts):
        return event
    response_parts, new_texts = list[TextParts](), set[str]()
    for attempt in event.attempts:
        parts = split_response(attempt.response, context.stored_texts, max_inline_chars)
        inline_texts = [part for part in parts if isinstance(part, str)]
        if sum(map(len, inline_texts)) > max_inline_chars:
            new_texts.update(inline_texts)
        response_parts.append(parts)
    references = await texts.store_texts(new_texts, context.partition)
    response_parts = [
        tuple(references.get(part, part) if isinstance(part, str) else part for part in parts)
        for parts in response_parts
    ]
    if not any(isinstance(part, TextReference) for parts in response_parts for part in parts):
        return event
    return replace(
        event,
        v=MAX_EVENT_FORMAT_VERSION,
        attempts=tuple(replace(attempt, response="") for attempt in event.attempts),
        response_parts=tuple(response_parts),
    )


async def load_responses(event: EventWithAttempts, texts: TextStore, context: EventContext) -> EventWithAttempts:
    """Return `event` with whole responses, and add them to `context.stored_texts`. Can raise `ExpiredTextError`.

    A trainer's rollout cannot be sampled again, so if its text has expired, it keeps its verdict and an empty response.
    """
    attempts = []
    for attempt, parts in zip(event.attempts, event.response_parts or (), strict=True):
        try:
            response = "".join([part if isinstance(part, str) else await texts.load_text(part) for part in parts])
        except ExpiredTextError:
            if not event.group:
                raise
            response, parts = "", ()
        if any(isinstance(part, TextReference) for part in parts):
            context.stored_texts[response] = parts
        attempts.append(replace(attempt, response=response))
    return replace(event, v=EVENT_FORMAT_VERSION, attempts=tuple(attempts), response_parts=UNSET)


def split_response(response: str, stored_texts: Mapping[str, TextParts], max_gap_chars: int) -> TextParts:
    """Return parts that concatenate to `response`, with references instead of the substrings in `stored_texts`.

    A substring is replaced only if it starts within `max_gap_chars` of the previous one's end, or of index 0.
    """
    if response in stored_texts:
        return stored_texts[response]
    parts, position = list[str | TextReference](), 0
    while match := _find_stored_text(response, stored_texts, position, max_gap_chars):
        start, text = match
        parts += [response[position:start], *stored_texts[text]]
        position = start + len(text)
    return tuple(part for part in (*parts, response[position:]) if part != "")


def _find_stored_text(
    response: str, stored_texts: Mapping[str, TextParts], position: int, max_gap_chars: int
) -> tuple[int, str] | None:
    """Return the index and value of the first stored text that starts within `max_gap_chars` after `position`."""
    matches = []
    for text in stored_texts:
        prefix = text[:_SEARCH_PREFIX_CHARS]  # searching for a prefix is faster than searching for `text`
        start = response.find(prefix, position, position + max_gap_chars + len(prefix))
        if text and start >= 0 and response.startswith(text, start):
            matches.append((start, text))
    return min(matches, key=lambda match: (match[0], -len(match[1])), default=None)


def rebuild_candidate(event: EventWithAttempts) -> Candidate:
    """Return the candidate that the student must attempt again because the responses of `event` have expired."""
    if isinstance(event, AttemptedEvent):
        candidate = event.candidate
    elif event.retest:
        diagnosis = event.diagnosis
        candidate = Candidate(
            problem=event.problem,
            retest=True,
            failures=max(0, diagnosis.failures - (diagnosis.route == Route.DOWN)),
            pool=Pool.VALIDATION if diagnosis.pool == Pool.RETIRED else diagnosis.pool,
        )
    else:
        candidate = Candidate(problem=event.problem)
    # `usage` includes the expired calls, so increment `retry_count` to bypass their cached completions.
    return replace(candidate, usage=event.usage, retry_count=candidate.retry_count + event.retry_count + 1)

"""Reads unprocessed events and dead letters without changing any consumer group's offsets. All calls block."""

from collections.abc import Collection, Iterable, Iterator

from ..infra.kafka.cluster import Backlog, Cluster
from ..schemas.events import (
    AttemptedEvent,
    Candidate,
    CuratedEvent,
    DeadLetter,
    Event,
    InvalidEventError,
    RejectedEvent,
    RewriteRequest,
    decode_event,
)
from ..schemas.problem import Problem
from ..schemas.topics import Topic
from .dead_letters import decompress_payload
from .topology import STAGES, get_event_type

# The consumer group whose offset `funicular retry` commits after it replays dead letters.
DEAD_LETTER_GROUP_TOPICS = {"retry": [Topic.DEAD]}

# The events on all other topics are work, which must end as a row in the lake.
_CONTROL_TOPICS = (Topic.LANDED, Topic.PROGRESS, Topic.HEALTH, Topic.DEAD, Topic.FEED_REQUESTS)


def read_events(cluster: Cluster, backlogs: Iterable[Backlog]) -> Iterator[Event]:
    """Yield the work events in `backlogs`. Skip an invalid event, which its stage will turn into a dead letter."""
    topics_by_name = {cluster.get_topic_name(topic): topic for topic in Topic}
    offset_ranges = (backlog[1:] for backlog in backlogs if backlog.topic not in _CONTROL_TOPICS)
    for record in cluster.read_records(offset_ranges):
        if (event := _try_decode(record.value, get_event_type(topics_by_name[record.topic]))) is not None:
            yield event


def read_problems(cluster: Cluster, backlogs: Iterable[Backlog]) -> Iterator[Problem]:
    """Yield the problems in `backlogs` that can still become rows of `problems`."""
    problem_backlogs = (backlog for backlog in backlogs if _is_problem_topic(backlog.topic))
    return map(get_problem, read_events(cluster, problem_backlogs))


def read_in_flight_problems(cluster: Cluster, skipped_topics: Collection[Topic] = ()) -> Iterator[Problem]:
    """Yield the problems that wait on a stage's input topic or in a dead letter, except for `skipped_topics`."""
    backlogs = cluster.fetch_backlog({stage.name: stage.input_topics for stage in STAGES})
    yield from read_problems(cluster, (backlog for backlog in backlogs if backlog.topic not in skipped_topics))
    # Read the dead letters second, so that an event that fails meanwhile is still found.
    dead_letters = decode_dead_letters(cluster, fetch_dead_letter_backlog(cluster))
    dead_letters = (
        dead_letter
        for dead_letter in dead_letters
        if dead_letter.topic not in skipped_topics and _is_problem_topic(dead_letter.topic)
    )
    yield from map(get_problem, decode_dead_events(dead_letters))


def fetch_dead_letter_backlog(cluster: Cluster) -> Backlog:
    """Return the offset range of the dead letters that have not been replayed."""
    (backlog,) = cluster.fetch_backlog(DEAD_LETTER_GROUP_TOPICS)
    return backlog


def read_dead_letters(cluster: Cluster) -> tuple[Backlog, list[DeadLetter]]:
    """Return the offset range of the dead letters that have not been replayed, and the decoded dead letters."""
    backlog = fetch_dead_letter_backlog(cluster)
    return backlog, list(decode_dead_letters(cluster, backlog))


def decode_dead_events(dead_letters: Iterable[DeadLetter]) -> Iterator[Event]:
    """Yield the valid work events in the payloads of `dead_letters`."""
    for dead_letter in dead_letters:
        if dead_letter.topic not in _CONTROL_TOPICS and (
            event := _try_decode(dead_letter.payload, get_event_type(dead_letter.topic))
        ):
            yield event


def get_origin(event: Event) -> str:
    """Return the id of the request or seed from which the work event `event` originates."""
    if isinstance(event, RewriteRequest):
        return event.id
    return event.origin if isinstance(event, RejectedEvent) else get_problem(event).origin


def decode_dead_letters(cluster: Cluster, backlog: Backlog) -> Iterator[DeadLetter]:
    dead_letters = (_try_decode(record.value, DeadLetter) for record in cluster.read_records([backlog[1:]]))
    return map(decompress_payload, filter(None, dead_letters))


def _try_decode[EventType: Event](payload: bytes | None, event_type: type[EventType]) -> EventType | None:
    try:
        return decode_event(payload or b"", event_type)
    except InvalidEventError:
        return None


def _is_problem_topic(topic: Topic) -> bool:
    return get_event_type(topic) in (Candidate, AttemptedEvent, CuratedEvent)


def get_problem(event: Event) -> Problem:
    """Return the problem of a work event that is neither a request nor a reject."""
    if isinstance(event, AttemptedEvent):
        return event.candidate.problem
    assert isinstance(event, Candidate | CuratedEvent)
    return event.problem

"""Kafka events. Each is one JSON object with a `type` tag and a format version `v`.

Users have stored events in their topics, so `tag=` and `field(name=...)` fix the serialized names.
"""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any, Self, TypeVar

import msgspec
from msgspec import UNSET, Struct, UnsetType, field

from .outcomes import Attempt, Diagnosis, Rejection, RejectionReason, Usage
from .problem import Engine, NonNegativeInt, Pool, Problem, Subject
from .statistics import PipelineStatistics
from .topics import Topic

EVENT_FORMAT_VERSION = 1
# Version 2 adds `response_parts` and `is_compressed`. Only an event that sets one of them has that version, so that a
# worker of an earlier release refuses it and does not misread it.
MAX_EVENT_FORMAT_VERSION = 2
MAX_EVENT_BYTES = 8_000_000


class Event(Struct, frozen=True, kw_only=True):
    v: int = EVENT_FORMAT_VERSION
    retry_count: NonNegativeInt = 0  # times that the event was resent to make new model calls


class RewriteRequest(Event, frozen=True, kw_only=True, tag="request"):
    """A request to `agent` for one child of `parent`. `id` is the random seed, so a replay gives the same child."""

    id: str
    agent: str
    engine: Engine
    parent: Problem
    failed_attempt: str | None = field(default=None, name="mistake")  # a wrong student response to `parent`
    subject: Subject | None = None  # `subject` and `difficulty` are targets, which the agent approximates
    difficulty: float | None = None
    examples: tuple[Problem, ...] = ()  # stored problems close to the targets, for the teacher's prompt
    strategy: str | None = None  # "hint" or "compose" skips the graph's rewrite; "write_task" asks for a task
    components: tuple[Problem, ...] = ()  # passed problems in the parent's split, one of which a composition uses
    complexity: NonNegativeInt | None = None  # the child's complexity, if `parent` comes from a task


class Candidate(Event, frozen=True, kw_only=True, tag="candidate"):
    """A problem that the student has not attempted yet."""

    problem: Problem
    parent: Problem | None = None  # set for a teacher-written problem, which is ranked against its parent
    usage: tuple[Usage, ...] = ()
    retest: bool = False  # the problem is already stored, and a new checkpoint attempts it again
    failures: NonNegativeInt = 0  # for a retest: how many checkpoints have failed it
    pool: Pool | None = None  # for a retest: the problem's current pool


class TextReference(Struct, frozen=True, kw_only=True):
    """The records on the `texts` topic whose values concatenate to one Zstandard frame of UTF-8 text."""

    partition: int
    offsets: tuple[int, ...]
    digest: str  # of the frame; the record keys are `DIGEST:INDEX`
    size: NonNegativeInt  # uncompressed bytes


TextParts = tuple[str | TextReference, ...]  # a text is the concatenation of its parts


class RolloutGroup(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Marks the attempts of an event as a trainer's rollouts."""

    attempt_ids: tuple[str, ...]  # one per attempt; the sink stores each id once
    step: NonNegativeInt
    age_s: float | None = None  # as in `Diagnosis`


class AttemptedEvent(Event, frozen=True, kw_only=True, tag="attempted"):
    """A candidate with the student's graded attempts."""

    candidate: Candidate
    checkpoint: str
    attempts: tuple[Attempt, ...]
    usage: tuple[Usage, ...] = ()
    # Set only on the wire, if a response is long: one entry per attempt, whose own `response` is then empty.
    response_parts: tuple[TextParts, ...] | UnsetType = UNSET
    group: RolloutGroup | UnsetType = UNSET


class CuratedEvent(Event, frozen=True, kw_only=True, tag="curated"):
    """A diagnosed problem, ready to be written to the lake."""

    problem: Problem
    diagnosis: Diagnosis
    attempts: tuple[Attempt, ...]
    usage: tuple[Usage, ...] = ()
    retest: bool = False
    response_parts: tuple[TextParts, ...] | UnsetType = UNSET  # as in `AttemptedEvent`
    group: RolloutGroup | UnsetType = UNSET


class RejectedEvent(Event, frozen=True, kw_only=True, tag="rejected"):
    """A rejected problem or request. `problem` is None if the agent produced no child."""

    origin: str
    stage: str
    rejection: Rejection = field(name="refusal")
    agent: str
    engine: Engine | None = None
    parent_id: str | None = None
    problem: Problem | None = None
    chain_end: str | None = None
    usage: tuple[Usage, ...] = ()

    @classmethod
    def from_problem(cls, problem: Problem, stage: str, rejection: Rejection, usage: tuple[Usage, ...] = ()) -> Self:
        return cls(
            origin=problem.origin,
            stage=stage,
            rejection=rejection,
            agent=problem.agent,
            engine=problem.engine,
            parent_id=problem.parent_id,
            problem=problem,
            usage=usage,
        )


class StoredProblem(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A problem written to the lake, with its diagnosis and one wrong student response, if any."""

    problem: Problem
    diagnosis: Diagnosis
    failed_attempt: str | None = field(default=None, name="mistake")
    is_length_limited: bool = False  # it is routed down only because of truncated attempts


class FailedRequest(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A request or a seed that produced no row."""

    origin: str
    reason: RejectionReason


class CommitEvent(Event, frozen=True, kw_only=True, tag="landed"):
    """The results that the `sink` stage wrote to the lake in one commit."""

    stored: tuple[StoredProblem, ...] = ()
    failed_requests: tuple[FailedRequest, ...] = field(default=(), name="misses")
    withdrawn: tuple[str, ...] = ()  # problem ids


class FeedRequest(Event, frozen=True, kw_only=True, tag="feedrequest"):
    """A call from another worker to the active `feed` stage. It sets `sample_count` or `lookup_ids`."""

    id: str
    sent_at: float  # Unix time
    sample_count: NonNegativeInt = 0
    lookup_ids: tuple[str, ...] = ()


class FeedReply(Event, frozen=True, kw_only=True, tag="feedreply"):
    """A part of the reply to a `FeedRequest`."""

    request_id: str
    candidates: tuple[Candidate, ...] = ()
    is_last: bool = True


class FeedLoad(Struct, frozen=True, kw_only=True):
    """The state of the feed's buffer, from which STEER derives its capacity."""

    waiting_count: NonNegativeInt = 0  # new problems that have not been served
    target_count: NonNegativeInt = 0  # for `waiting_count`
    leased_count: NonNegativeInt = 0  # new problems that have been served, and not reported

    @property
    def is_full(self) -> bool:
        return self.waiting_count >= self.target_count


class ProgressEvent(Event, frozen=True, kw_only=True, tag="progress"):
    """The lake's statistics after a commit. `exhaustion_reason` is set when steering has no work left to request."""

    statistics: PipelineStatistics = field(name="tally")
    exhaustion_reason: str | None = field(default=None, name="stuck")
    feed: FeedLoad | UnsetType = UNSET  # set only by the `feed` stage, whose `statistics` may be outdated


class ServerStatus(Struct, frozen=True, kw_only=True):
    """The health of one model server, as observed by one stage of one worker."""

    stage: str
    role: str
    server: str
    error: str | None  # None while the server is healthy
    blocking: bool  # every server of the role is down


class HealthReport(Event, frozen=True, kw_only=True, tag="healthreport"):
    """The model servers that a worker cannot use. It supersedes that worker's earlier reports."""

    worker: str
    failures: tuple[ServerStatus, ...] = ()


class DeadLetter(Event, frozen=True, kw_only=True, tag="dead"):
    """An event that a stage could not process. `payload` holds its original bytes."""

    stage: str
    topic: Topic
    partition: int
    offset: int
    error: str
    payload: bytes
    at: datetime
    usage: tuple[Usage, ...] = ()  # token usage before the failure, also recorded in `rejects`
    is_compressed: bool | UnsetType = UNSET  # `payload` is a Zstandard frame, because it would not fit otherwise


EVENT_TYPES: dict[Topic, type[Event]] = {
    **dict.fromkeys((Topic.DOWN, Topic.UP, Topic.DOWN_TEACHER, Topic.UP_TEACHER), RewriteRequest),
    **dict.fromkeys((Topic.SEEDS, Topic.PROPOSED, Topic.SCREENED, Topic.SCREENED_TEACHER), Candidate),
    **dict.fromkeys((Topic.VERIFIED, Topic.VERIFIED_TEACHER, Topic.RANKED, Topic.OFFERED), Candidate),
    **dict.fromkeys((Topic.ATTEMPTED, Topic.ATTEMPTED_TEACHER, Topic.ROLLOUTS), AttemptedEvent),
    Topic.FEED_REQUESTS: FeedRequest,
    Topic.FEED_REPLIES: FeedReply,
    Topic.CURATED: CuratedEvent,
    Topic.REJECTED: RejectedEvent,
    Topic.LANDED: CommitEvent,
    Topic.PROGRESS: ProgressEvent,
    Topic.HEALTH: HealthReport,
    Topic.DEAD: DeadLetter,
}


class InvalidEventError(ValueError):
    """A payload is too large, is malformed, or has an unsupported format version."""


class _VersionHeader(Struct):
    v: int = EVENT_FORMAT_VERSION


AnyEvent = TypeVar("AnyEvent", bound=Event)

encode_event = msgspec.json.Encoder().encode


def decode_event(payload: bytes, event_type: type[AnyEvent]) -> AnyEvent:
    """Decode `payload`. Raise `InvalidEventError` unless it is an `event_type` in a supported format version."""
    if len(payload) > MAX_EVENT_BYTES and event_type is not DeadLetter:
        raise InvalidEventError(f"the event is {len(payload):,} bytes, and the limit is {MAX_EVENT_BYTES:,}")
    try:
        try:
            event = _get_decoder(event_type)(payload)
        except msgspec.ValidationError:
            _check_version(_get_decoder(_VersionHeader)(payload).v)  # prefer the version error, if there is one
            raise
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidEventError(f"not a valid event: {error}") from error
    _check_version(event.v)
    return event


@cache
def _get_decoder(event_type: type) -> Callable[[bytes], Any]:
    return msgspec.json.Decoder(event_type).decode


def _check_version(version: int) -> None:
    if version > MAX_EVENT_FORMAT_VERSION:
        raise InvalidEventError(
            f"the event has format version {version} and this release reads up to {MAX_EVENT_FORMAT_VERSION}; upgrade"
        )

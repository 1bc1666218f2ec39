"""The base class of all stages."""

from abc import ABC, abstractmethod
from contextlib import AbstractAsyncContextManager, nullcontext

from msgspec.structs import replace

from ...schemas.events import Candidate, Event, RejectedEvent
from ...schemas.outcomes import Rejection
from ...schemas.problem import Problem
from ...schemas.topics import Topic
from ..caches.long_responses import EventWithAttempts, rebuild_candidate
from ..runtime.event_context import get_stage_name, get_usage
from ..runtime.producer import Outputs


class Stage[InputEvent: Event](ABC):
    """The event handler of one stage.

    The constructor lists the stage's dependencies: each parameter receives the field of `Services` with the same name.
    A worker creates a new instance whenever it is assigned the stage's partitions.
    """

    def activate_stage(self) -> AbstractAsyncContextManager[None]:
        """Return a context that is entered before the first event, and exited when the partitions may have been lost.

        A stateful stage loads its state here, so that it never uses state that another worker has made stale.
        """
        return nullcontext()

    @abstractmethod
    async def handle_event(self, event: InputEvent, /) -> Outputs:
        """Return the events to publish for `event`. Calls run concurrently, and an event can be delivered twice."""

    async def handle_expired_event(self, event: EventWithAttempts, student_topic: Topic, /) -> Outputs:
        """Return the events to publish for `event`, whose long responses Kafka has deleted."""
        return [(student_topic, rebuild_candidate(event))]


def forward_or_reject(candidate: Candidate, outcome: Problem | Rejection, topic: Topic) -> Outputs:
    """Return `candidate` for `topic` with `outcome` as its problem, or a `RejectedEvent` if `outcome` rejects it."""
    usage = get_usage(candidate.usage)
    if isinstance(outcome, Rejection):
        return [(Topic.REJECTED, RejectedEvent.from_problem(candidate.problem, get_stage_name(), outcome, usage))]
    return [(topic, replace(candidate, problem=outcome, usage=usage))]

"""The context of the event that the current task is processing."""

from contextvars import ContextVar
from dataclasses import dataclass, field

from ...schemas.events import TextParts
from ...schemas.outcomes import Usage
from ...schemas.statistics import aggregate_usage


@dataclass
class EventContext:
    stage: str
    partition: int
    usage: list[Usage] = field(default_factory=list)  # one entry per model call in this stage
    retry_count: int = 0
    stored_texts: dict[str, TextParts] = field(default_factory=dict)  # the event's texts that are already in Kafka


current_event_context = ContextVar[EventContext]("current_event_context")


def get_stage_name() -> str:
    return current_event_context.get().stage


def get_usage(earlier_usage: tuple[Usage, ...] = ()) -> tuple[Usage, ...]:
    """Return the model usage of the current event in this stage, added to `earlier_usage`."""
    usage = current_event_context.get().usage
    return aggregate_usage((*earlier_usage, *usage)) if usage else earlier_usage

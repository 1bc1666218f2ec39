"""Processes one record: decodes it, calls the stage, and publishes the outputs or a dead letter."""

import logging
from collections.abc import Callable

from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.events import AttemptedEvent, CuratedEvent, Event, InvalidEventError, decode_event
from ...schemas.topics import Topic
from ..caches.long_responses import count_referenced_bytes, load_responses, store_responses
from ..caches.text_store import ExpiredTextError, TextStore
from ..stages.base import Stage
from ..topology import get_event_type
from .byte_semaphore import ByteSemaphore
from .event_context import EventContext, current_event_context, get_usage
from .faust_adapter import Record
from .producer import BatchingProducer, Outputs, build_records

# Like an outage, these are not caused by the event, so they fail the worker and produce no dead letter.
_FATAL_ERRORS = (UserError, OSError, MemoryError)

log = logging.getLogger(__name__)


class RecordProcessor:
    def __init__(
        self, stage_name: str, producer: BatchingProducer, texts: TextStore, max_bytes: int, student_topic: Topic
    ) -> None:
        """Create a processor that holds up to `max_bytes` of loaded responses at a time."""
        self.dead_letter_count = 0
        self.failed_event_count = 0  # the dead letters that were valid events, as opposed to undecodable bytes
        self._stage_name = stage_name
        self._producer = producer
        self._texts = texts
        self._student_topic = student_topic
        self._loaded_bytes = ByteSemaphore(max_bytes)
        self._has_logged_expiry = False

    async def process_record(self, handler: Stage, record: Record, on_enqueued: Callable[[], None]) -> None:
        """Return once the broker has the outputs of `record`, or its dead letter. Run each call in its own task.

        `on_enqueued` is called once the outputs are in the producer's queue, which has its own limit.
        """
        topic, partition_number = record.partition
        event = None
        try:
            event = decode_event(record.payload, get_event_type(topic))
            context = EventContext(self._stage_name, partition_number, retry_count=event.retry_count)
            current_event_context.set(context)
            if isinstance(event, AttemptedEvent | CuratedEvent) and event.response_parts:
                async with self._loaded_bytes.reserve_bytes(count_referenced_bytes(event)):
                    outputs = await self._load_and_handle_event(handler, event, context)
            else:
                outputs = await self._handle_event(handler, event, context)
            if outputs:
                batch = await self._producer.enqueue_records(build_records(outputs))
                on_enqueued()
                await batch.wait_for_delivery()
        except ServiceUnavailableError as error:
            raise ServiceUnavailableError(f"the stage {self._stage_name} failed: {error}") from error
        except _FATAL_ERRORS:
            raise
        except Exception as error:
            await self._send_dead_letter(record, event, error)

    async def _load_and_handle_event(
        self, handler: Stage, event: AttemptedEvent | CuratedEvent, context: EventContext
    ) -> Outputs:
        try:
            whole_event = await load_responses(event, self._texts, context)
        except ExpiredTextError as error:
            if not self._has_logged_expiry:
                log.warning(
                    "%s: problems whose responses have expired are attempted again: %s", self._stage_name, error
                )
                self._has_logged_expiry = True
            return await handler.handle_expired_event(event, self._student_topic)
        return await self._handle_event(handler, whole_event, context)

    async def _handle_event(self, handler: Stage, event: Event, context: EventContext) -> Outputs:
        """Return the outputs of `handler` with long responses as references, and release the responses' memory."""
        outputs = await handler.handle_event(event)
        outputs = [(topic, await store_responses(output, self._texts, context)) for topic, output in outputs]
        context.stored_texts.clear()
        return outputs

    async def _send_dead_letter(self, record: Record, event: Event | None, error: Exception) -> None:
        topic, partition_number = record.partition
        cause = str(error) if isinstance(error, InvalidEventError) else repr(error)
        location = f"offset {record.offset} of {topic}[{partition_number}]"
        log.warning("%s: the event at %s is a dead letter: %.300s", self._stage_name, location, cause)
        log.debug("Traceback of the dead letter at %s", location, exc_info=error)
        # Usage is recorded through `rejected`, so a failure on that topic would otherwise repeat indefinitely.
        usage = () if event is None or topic == Topic.REJECTED else get_usage(getattr(event, "usage", ()))
        await self._producer.send_dead_letter(
            self._stage_name, topic, partition_number, record.offset, record.payload, cause, usage
        )
        self.dead_letter_count += 1
        self.failed_event_count += event is not None

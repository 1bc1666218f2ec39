"""Fits a dead letter into one Kafka record, and counts the tokens of its event exactly once.

A dead letter's usage goes to the sink as a separate reject. Its id is derived from the failed event, so a redelivery
adds nothing. `funicular retry` resends the event without that usage and with a higher `retry_count`, which gives it
new model calls and, if it fails again, a new id.
"""

from compression import zstd

from msgspec import UNSET
from msgspec.structs import replace

from ..infra.kafka.record_io import MAX_RECORD_BYTES
from ..schemas.events import (
    EVENT_FORMAT_VERSION,
    MAX_EVENT_FORMAT_VERSION,
    DeadLetter,
    InvalidEventError,
    RejectedEvent,
    decode_event,
    encode_event,
)
from ..schemas.outcomes import Rejection, RejectionReason
from ..schemas.text import compute_hash
from .topology import get_event_type

# The payload is encoded in base64, and the other fields and the record's header take less than 64 KiB.
_MAX_PAYLOAD_BYTES = (MAX_RECORD_BYTES - (64 << 10)) * 3 // 4


def compress_large_payload(dead_letter: DeadLetter) -> DeadLetter:
    """Return `dead_letter` sized for one record. Truncate a payload that is too large even when compressed."""
    if len(dead_letter.payload) <= _MAX_PAYLOAD_BYTES:
        return dead_letter
    compressed_payload = zstd.compress(dead_letter.payload)
    if len(compressed_payload) > _MAX_PAYLOAD_BYTES:
        return replace(dead_letter, payload=dead_letter.payload[:_MAX_PAYLOAD_BYTES])
    return replace(dead_letter, v=MAX_EVENT_FORMAT_VERSION, payload=compressed_payload, is_compressed=True)


def decompress_payload(dead_letter: DeadLetter) -> DeadLetter:
    """Reverse `compress_large_payload`."""
    if not dead_letter.is_compressed:
        return dead_letter
    return replace(
        dead_letter, v=EVENT_FORMAT_VERSION, payload=zstd.decompress(dead_letter.payload), is_compressed=UNSET
    )


def build_usage_reject(dead_letter: DeadLetter) -> RejectedEvent:
    """Return the reject that records `dead_letter.usage`. Its origin is not the request's, so a retry can be stored."""
    return RejectedEvent(
        origin=compute_hash(
            RejectionReason.DEAD_LETTER, dead_letter.stage, dead_letter.payload.decode(), dead_letter.usage
        ),
        stage=dead_letter.stage,
        rejection=Rejection(RejectionReason.DEAD_LETTER, dead_letter.error),
        agent="unknown",
        usage=dead_letter.usage,
    )


def build_retry_payload(dead_letter: DeadLetter) -> bytes:
    """Return the payload with which to retry `dead_letter`: the original bytes, unless its usage has been counted."""
    if not dead_letter.usage:
        return dead_letter.payload
    try:
        event = decode_event(dead_letter.payload, get_event_type(dead_letter.topic))
    except InvalidEventError:  # the payload was truncated
        return dead_letter.payload
    event_without_usage = replace(event, usage=()) if hasattr(event, "usage") else event
    return encode_event(replace(event_without_usage, retry_count=event.retry_count + 1))

from datetime import UTC, datetime
from random import Random

import pytest
from msgspec.structs import replace

from funicular.schemas.events import MAX_EVENT_BYTES, Candidate, DeadLetter, decode_event, encode_event
from funicular.schemas.outcomes import Usage
from funicular.schemas.topics import Topic
from funicular.streams.dead_letters import (
    build_retry_payload,
    build_usage_reject,
    compress_large_payload,
    decompress_payload,
)
from support.rows import create_seed


def test_retry_payload_omits_usage_that_dead_letter_has_counted():
    usage = (Usage(stage="up.teacher", role="teacher", calls=1, completion_tokens=500),)
    payload = encode_event(Candidate(problem=create_seed(), usage=usage))
    location = {"stage": "rank", "topic": Topic.VERIFIED, "partition": 0, "offset": 0}
    dead_letter = DeadLetter(**location, error="KeyError()", payload=payload, at=datetime.now(UTC), usage=usage)
    assert build_usage_reject(dead_letter).usage == usage
    assert decode_event(build_retry_payload(dead_letter), Candidate) == Candidate(problem=create_seed(), retry_count=1)
    assert build_retry_payload(replace(dead_letter, usage=())) == payload  # version 0.1.0 recorded no usage


@pytest.mark.parametrize("is_compressible", [True, False])
def test_dead_letter_of_largest_event_fits_one_record(is_compressible):
    payload = b"x" * MAX_EVENT_BYTES if is_compressible else Random(0).randbytes(MAX_EVENT_BYTES)
    location = {"stage": "route", "topic": Topic.ATTEMPTED, "partition": 0, "offset": 0}
    dead_letter = DeadLetter(**location, error="\x01" * 2000, payload=payload, at=datetime.now(UTC))
    value = encode_event(compress_large_payload(dead_letter))
    assert len(value) < (8 << 20) - 1000
    restored_letter = decompress_payload(decode_event(value, DeadLetter))
    assert (restored_letter == dead_letter) == is_compressible
    assert payload.startswith(restored_letter.payload)

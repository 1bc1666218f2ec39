import json

import pytest

from funicular.schemas.events import (
    MAX_EVENT_BYTES,
    Candidate,
    CuratedEvent,
    InvalidEventError,
    decode_event,
    encode_event,
)
from support.rows import create_child, create_curated_event, create_seed

EVENT = create_curated_event(create_child(create_seed()))


def test_event_round_trips_as_json_with_type_and_version():
    assert {name: json.loads(encode_event(EVENT))[name] for name in ("type", "v")} == {"type": "curated", "v": 1}
    assert decode_event(encode_event(EVENT), CuratedEvent) == EVENT
    with pytest.raises(InvalidEventError):
        decode_event(encode_event(EVENT), Candidate)


@pytest.mark.parametrize(
    ("section", "field", "value"),
    [
        ("problem", "depth", 10**30),
        ("problem", "difficulty", -1e308),
        ("problem", "statement", "\ud800"),
        ("problem", "statement", "x" * MAX_EVENT_BYTES),
        ("diagnosis", "pass_rate", 7),
        ("diagnosis", "route", "sideways"),
    ],
    ids=lambda value: str(value)[:12].encode("ascii", "replace").decode(),
)
def test_invalid_field_value_is_rejected_on_decoding(section, field, value):
    event = json.loads(encode_event(EVENT))
    event[section][field] = value
    with pytest.raises(InvalidEventError):
        decode_event(json.dumps(event).encode(), CuratedEvent)

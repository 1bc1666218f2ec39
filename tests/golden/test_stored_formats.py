"""Table schemas and event encodings. Users have stored both, so a change here needs a tested migration."""

import json
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable

from funicular.schemas.events import EVENT_TYPES, decode_event, encode_event

EVENTS = Path(__file__).with_name("events.jsonl").read_bytes().splitlines()  # every field has a non-default value
EVENT_TYPES_BY_TAG = {event_type.__struct_config__.tag: event_type for event_type in EVENT_TYPES.values()}


def get_tag(payload):
    return json.loads(payload)["type"]


def test_table_schemas_are_unchanged(lake, assert_matches_golden):
    lines = []
    for directory in sorted(Path(lake.uri).iterdir()):
        table = DeltaTable(directory)
        lines.append(f"{directory.name}: Delta reader version {table.protocol().min_reader_version}")
        lines += [f"  {name} = {value}" for name, value in sorted(table.metadata().configuration.items())]
        for column in pa.schema(table.schema().to_arrow()):
            lines.append(f"  {column.name}: {column.type}{'' if column.nullable else ' not null'}")
    assert_matches_golden("tables.txt", "\n".join(lines) + "\n")


@pytest.mark.parametrize("payload", EVENTS, ids=get_tag)
def test_event_round_trips_to_the_same_bytes(payload):
    assert encode_event(decode_event(payload, EVENT_TYPES_BY_TAG[get_tag(payload)])) == payload


def test_every_event_type_has_a_golden_event():
    assert set(map(get_tag, EVENTS)) == set(EVENT_TYPES_BY_TAG)

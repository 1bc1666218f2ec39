"""docs/tables.md matches the row classes."""

from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from funicular.infra.lake import TABLES
from funicular.infra.lake.columns import get_arrow_schema
from funicular.schemas.outcomes import RejectionReason, Usage
from funicular.schemas.problem import Evidence, Subject
from funicular.schemas.tables import FORMAT_VERSION

DOCS_PATH = Path(__file__).parents[3] / "docs/tables.md"
TYPE_NAMES = {
    "int64": "long",
    "bool": "boolean",
    "timestamp[us, tz=UTC]": "timestamp",
    "list<item: string>": "string list",
}


def render_section(table_name):
    row_type = TABLES[table_name]
    if table_name == "quarantine":
        assert get_arrow_schema(row_type) == get_arrow_schema(TABLES["problems"])
        return f"### `{table_name}`\n\n{row_type.__doc__}\nIt has the columns of `problems`.\n"
    hints = get_type_hints(row_type)
    lines = [f"### `{table_name}`", "", row_type.__doc__, "", "| Column | Type | |", "|---|---|---|"]
    for column in get_arrow_schema(row_type):
        type_name = "usage" if column.name == "usage" else TYPE_NAMES.get(str(column.type), str(column.type))
        nullable_suffix = "?" * (type(None) in get_args(hints[column.name]))
        lines.append(f"| `{column.name}` | {type_name}{nullable_suffix} | {column.metadata[b'comment'].decode()} |")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("table_name", TABLES)
def test_docs_list_every_column(table_name):
    expected = render_section(table_name)
    assert f"{expected}\n" in DOCS_PATH.read_text() + "\n", f"docs/tables.md should contain:\n\n{expected}"


def test_docs_list_every_enum_value_and_usage_field():
    docs = DOCS_PATH.read_text()
    names = (*Evidence, *Subject, *RejectionReason, *Usage.__struct_fields__)
    assert not [name for name in names if f"`{name}`" not in docs]


def test_tables_use_the_documented_protocol_and_format_versions(lake):
    assert f"The format version is {FORMAT_VERSION}*" in DOCS_PATH.read_text()
    for table in map(lake.open_table, TABLES):
        assert (table.protocol().min_reader_version, table.protocol().min_writer_version) == (1, 4)
        assert table.metadata().configuration["funicular.format"] == str(FORMAT_VERSION)
        assert all(column.metadata["comment"] for column in table.schema().fields)

"""Extract the rows of a JSON object that represents a table."""

from itertools import islice
from typing import Any

from ...schemas.records import ColumnMatcher

_SAMPLE_SIZE = 20


def extract_rows(value: Any, matcher: ColumnMatcher, max_depth: int = 3) -> list[Any] | None:
    """Return the rows of a table in any of pandas' orientations, or keyed by id. Return None for a single row."""
    if not isinstance(value, dict) or not max_depth:
        return None
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        names = list(map(str, value["columns"]))
        return [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in value["data"]]
    if statement_column := matcher.find_statement_column(value):
        if _has_rows_by_key(value[statement_column], matcher):  # {"problems": {"1": {...}}}
            return list(value[statement_column].values())
        if rows := _transpose_columns(value, statement_column):
            return rows
    elif _has_rows_by_key(value, matcher):
        return [row for member in value.values() for row in extract_rows(member, matcher, max_depth - 1) or [member]]
    earlier_keys = [statement_column] if statement_column else []
    groups = [
        item for key, item in value.items() if isinstance(item, dict) and matcher.may_contain_rows(key, earlier_keys)
    ]
    tables = [extract_rows(group, matcher, max_depth - 1) for group in groups]
    if not any(tables):
        return None
    # If any group is a table, a sibling group with a single row is also a table.
    return [
        row
        for group, table in zip(groups, tables, strict=True)
        for row in table or (member for member in group.values() if _find_statement_column(member, matcher))
    ]


def _find_statement_column(value: Any, matcher: ColumnMatcher) -> str | None:
    return matcher.find_statement_column(matcher.flatten_cells(value)) if isinstance(value, dict) else None


def _has_rows_by_key(value: Any, matcher: ColumnMatcher) -> bool:
    """Return whether `value` maps keys to rows: several of its values are objects with the same statement column."""
    members = islice(value.values(), _SAMPLE_SIZE) if isinstance(value, dict) else ()
    statement_columns = [column for member in members if (column := _find_statement_column(member, matcher))]
    return len(set(statement_columns)) < len(statement_columns)


def _transpose_columns(table: dict[str, Any], statement_column: str) -> list[dict[str, Any]] | None:
    """Convert `{"problem": [...]}` or `{"problem": {"0": ...}}` to rows."""
    statements = table[statement_column]
    if not isinstance(statements, list | dict):
        return None
    columns = {
        name: column if isinstance(column, dict) else dict(enumerate(column))
        for name, column in table.items()
        if isinstance(column, type(statements))
    }
    keys = columns[statement_column].keys()
    is_chat = any(isinstance(cell, dict) for cell in columns[statement_column].values())
    is_aligned = sum(column.keys() == keys for column in columns.values()) > 1
    if is_chat or not (is_aligned or all(str(key).isdecimal() for key in keys)):
        return None
    return [{name: column.get(key) for name, column in columns.items()} for key in keys]

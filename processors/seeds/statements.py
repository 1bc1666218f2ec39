"""Assemble a statement from its question and the text or table that the question refers to."""

import re
from typing import Any

from ...schemas.records import Cells
from ..text.format_requests import remove_format_requests
from .cells import is_missing, is_placeholder, parse_container, read_text, read_texts
from .columns import Layout
from .errors import UnusableRowError

_SUMMARY_LABEL = re.compile(r"(?:(?:grand |sub-?)?totals?|sum|average|mean|count|summe|gesamt|合计|总计):?", re.I)


def build_statement(cells: Cells, layout: Layout, question: str) -> str:
    """Return `question` with its context, table and input. Raise `UnusableRowError` if it is not a problem."""
    question = remove_format_requests(question.strip())
    if is_placeholder(question):
        raise UnusableRowError("no statement")
    if _SUMMARY_LABEL.fullmatch(question):
        raise UnusableRowError(f"a summary row ({question}), not a problem")
    if question.isdecimal():
        raise UnusableRowError(f"the statement is only the number {question[:20]}; pass --statement-column")
    if layout.question and "?" not in question and isinstance(cell := cells[layout.question], str):
        final_question = read_text(cell).strip()
        if final_question.endswith("?") and question.rstrip(".") not in final_question:
            question = f"{question} {final_question}"
    if layout.table and (table := _format_table(cells[layout.table])) not in question:
        question = f"{table}\n{question}"
    for column in reversed(layout.contexts):
        context = "" if is_missing(cells[column]) else "\n".join(read_texts(cells[column]))
        if context not in question:
            question = f"{context} {question}"
    if layout.input and not is_missing(cells[layout.input]):
        question = f"{question}\n\n{read_text(cells[layout.input]).strip()}"
    return question


def _format_table(cell: Any) -> str:
    """Format a list of rows, or an object of columns, as lines of `|`-separated cells. Return text unchanged."""
    table = parse_container(cell, ("[[", "[{", "{"))
    if is_missing(table):
        return ""
    if isinstance(table, dict) and isinstance(table.get("rows"), list):
        table = [table.get("header") or table.get("columns") or [], *table["rows"]]
    elif isinstance(table, dict):
        columns = [column if isinstance(column, list) else [column] for column in table.values()]
        table = [list(table), *map(list, zip(*columns, strict=False))]
    if not isinstance(table, list):
        return read_text(table).strip()
    rows: list[Any] = table
    if all(isinstance(row, dict) for row in rows):
        rows = [list(rows[0]), *([row.get(name) for name in rows[0]] for row in rows)]
    return "\n".join(" | ".join(map(read_text, row if isinstance(row, list) else [row])) for row in rows).strip()

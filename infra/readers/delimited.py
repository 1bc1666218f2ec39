"""Read CSV and TSV files. Every cell is a string."""

import csv
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Self, TextIO

from ...schemas.errors import UserError
from ...schemas.records import MAX_ROW_CHARS, BadRow, ColumnMatcher, FileKind, Record
from .tables import HEADER_SEARCH_ROWS, TableRow, find_header_index, read_table, score_header

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"


class _LineBuffer:
    """A line iterator that buffers the current row, so that parsing can resume after an unclosed quote."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._pushed_back_lines: deque[str] = deque()
        self.row_lines: list[str] = []

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        self.row_lines.append(self._pushed_back_lines.popleft() if self._pushed_back_lines else next(self._lines))
        return self.row_lines[-1]

    def push_back_extra_lines(self) -> None:
        """Keep the first line of the current row, and yield its other lines again."""
        self._pushed_back_lines.extendleft(reversed(self.row_lines[1:]))
        del self.row_lines[1:]


def read_delimited(path: str, text: TextIO, matcher: ColumnMatcher) -> Iterator[Record | BadRow]:
    """Yield the records of `text`, using the separator that gives the best header."""
    csv.field_size_limit(MAX_ROW_CHARS)
    lines = iter(partial(text.readline, MAX_ROW_CHARS), "")
    if not (first_lines := list(islice(lines, HEADER_SEARCH_ROWS))):
        return
    candidates = []
    for separator in _SEPARATORS:
        rows = list(_parse_rows(path, iter(first_lines), separator))
        index = find_header_index(rows, matcher)
        candidates.append((rows[index], index, separator))
    header, index, separator = max(
        candidates, key=lambda candidate: (score_header(candidate[0], matcher), -candidate[1])
    )
    if isinstance(header, BadRow):
        yield header
        return
    body = _parse_rows(path, chain(first_lines, lines), separator if len(header[1]) > 1 else _NO_SEPARATOR)
    file_kind = FileKind.SEMICOLON_CSV if separator == ";" else FileKind.SPREADSHEET
    yield from read_table(path, header, islice(body, index + 1, None), file_kind, matcher)


def _parse_rows(path: str, text_lines: Iterator[str], separator: str) -> Iterator[TableRow | BadRow]:
    lines, line_number = _LineBuffer(text_lines), 1
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        location = f"line {line_number}"
        if sum(map(len, lines.row_lines)) >= MAX_ROW_CHARS:
            # The end of the row is unknown, so the rest of it would be read as further rows.
            raise UserError(f"{path}, {location}: a row of over {MAX_ROW_CHARS:,} characters, or an unclosed quote.")
        if cells is None:
            lines.push_back_extra_lines()
            # Many programs write TSV with no quoting at all, so a quote may be literal text.
            cells = lines.row_lines[0].rstrip("\n").split("\t") if separator == "\t" else None
        if cells is None:
            yield BadRow(path, location, 'an unclosed or unescaped quote; inside a quoted cell, write it as ""')
        else:
            yield location, cells
        line_number += len(lines.row_lines)
        lines.row_lines.clear()

"""Stream the rows of JSON Lines and JSON documents. Numbers are kept as text, so that 1.10 keeps its zero."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, TextIO

from ...schemas.errors import UserError
from ...schemas.records import MAX_ROW_CHARS, BadRow, ColumnMatcher, NumberText, Record
from .json_tables import extract_rows

_DECODER = json.JSONDecoder(parse_float=NumberText, parse_int=NumberText, parse_constant=lambda _: None, strict=False)
_NON_WHITESPACE = re.compile(r"\S")
_ARRAY_OF_ROWS = re.compile(r"\[\s*\{")
_ARRAY_OPENING = re.compile(r"\[\s*(\{|\]?\s*$)")
_KEY = re.compile(r'"([\w -]+)"\s*:\s*')
_WRAPPER_KEY = re.compile(_KEY.pattern + _ARRAY_OF_ROWS.pattern)
_LOOKAHEAD_CHARS = 1 << 16
_MAX_TOKEN_CHARS = 16  # a decoding error this close to the end of the buffer may be a truncated token


def read_json(path: str, text: TextIO, matcher: ColumnMatcher) -> Iterator[Record | BadRow]:
    """Read `text` as one document or as JSON Lines, by its content: many `.json` files contain JSON Lines."""
    chunks = iter(partial(text.readline, _LOOKAHEAD_CHARS), "")  # a line, or part of a long one
    first_chunks: list[str] = []
    char_count = 0
    for chunk in islice(chunks, 1000):
        first_chunks.append(chunk)
        if (char_count := char_count + len(chunk)) >= _LOOKAHEAD_CHARS:
            break
    read_records = _read_document if _is_document(first_chunks, matcher) else _read_lines
    return read_records(path, chain(first_chunks, chunks), matcher)


def _is_document(first_chunks: list[str], matcher: ColumnMatcher) -> bool:
    """Return whether `first_chunks` start a JSON document that contains the rows, as opposed to JSON Lines."""
    first_line, *other_lines = [line.strip() for line in first_chunks if line.strip()] or [""]
    if _ARRAY_OPENING.match(first_line) or first_line == "{":
        return True
    if not first_line.startswith("{"):
        return False
    if (other_lines and other_lines[0].startswith('"')) or first_line.endswith(("{", "[")):
        return True
    wraps_rows = any(
        matcher.may_contain_rows(array[1], (key[1] for key in _KEY.finditer(first_line, 0, array.start())))
        for array in _WRAPPER_KEY.finditer(first_line)
    )
    return wraps_rows and not (other_lines and other_lines[0].startswith("{") and first_line.endswith("}"))


def _create_record(path: str, location: str, value: Any) -> Record | BadRow:
    if isinstance(value, dict):
        return Record(location, value)
    return BadRow(path, location, "not a JSON object")


def _read_lines(path: str, chunks: Iterator[str], matcher: ColumnMatcher) -> Iterator[Record | BadRow]:
    lines_are_tables = True  # a line may hold a whole table; this check stops at the first line that does not
    for line_number, line in enumerate(_join_chunks(chunks), 1):
        location = f"line {line_number}"
        if line is None:
            yield BadRow(path, location, f"longer than {MAX_ROW_CHARS:,} characters")
        # Files joined with `cat` have a byte-order mark at the start of each part.
        elif row := line.strip().lstrip("\ufeff").removesuffix(","):
            try:
                value = _DECODER.decode(row)
            except json.JSONDecodeError as error:
                yield BadRow(path, location, f"not valid JSON at character {error.pos + 1} ({error.msg})")
            except RecursionError:
                yield BadRow(path, location, "nested too deeply")
            else:
                if lines_are_tables and (rows := extract_rows(value, matcher)):
                    yield from (
                        _create_record(path, f"row {index} ({location})", row) for index, row in enumerate(rows, 1)
                    )
                else:
                    lines_are_tables = False
                    yield _create_record(path, location, value)


def _join_chunks(chunks: Iterator[str]) -> Iterator[str | None]:
    """Yield complete lines, and None for each line longer than MAX_ROW_CHARS."""
    for chunk in chunks:
        if chunk.endswith("\n"):
            yield chunk
            continue
        parts, char_count = [chunk], len(chunk)
        while not chunk.endswith("\n") and (chunk := next(chunks, "")):
            if (char_count := char_count + len(chunk)) <= MAX_ROW_CHARS:
                parts.append(chunk)
        yield "".join(parts) if char_count <= MAX_ROW_CHARS else None


class _Cursor:
    """A position in a JSON document that buffers only the next value."""

    def __init__(self, path: str, chunks: Iterator[str]) -> None:
        self._path = path
        self._chunks = chunks
        self._buffer = ""
        self._offset = 0
        self.line_number = 1

    def peek_character(self) -> str:
        """Return the next non-space character, or "" at the end of the document."""
        while not (match := _NON_WHITESPACE.search(self._buffer, self._offset)):
            self._advance_to(len(self._buffer))
            if not self._refill_buffer():
                return ""
        self._advance_to(match.start())
        return match.group()

    def skip_character(self, character: str) -> bool:
        """Consume the next non-space character if it is `character`, and return whether it was."""
        is_match = self.peek_character() == character
        self._offset += is_match
        return is_match

    def is_at_object_array(self) -> bool:
        self.peek_character()
        if len(self._buffer) - self._offset < _LOOKAHEAD_CHARS // 2:
            self._refill_buffer()
        return bool(_ARRAY_OF_ROWS.match(self._buffer, self._offset))

    def read_value(self) -> Any:
        self.peek_character()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._offset)
            except json.JSONDecodeError as error:
                line_number = self.line_number + self._buffer.count("\n", self._offset, error.pos)
                is_truncated = error.msg.startswith("Unterminated") or len(self._buffer) - error.pos < _MAX_TOKEN_CHARS
                if not is_truncated or len(self._buffer) - self._offset > MAX_ROW_CHARS or not self._refill_buffer():
                    raise self._create_syntax_error(line_number, error.msg) from None
            except RecursionError:
                raise self._create_syntax_error(self.line_number, "nested too deeply") from None
            else:
                self._advance_to(end)
                return value

    def _create_syntax_error(self, line_number: int, cause: str) -> UserError:
        return UserError(
            f"{self._path}, line {line_number}: not valid JSON ({cause}), "
            f"or a value of over {MAX_ROW_CHARS:,} characters. The remaining rows cannot be read until it is fixed."
        )

    def _advance_to(self, offset: int) -> None:
        self.line_number += self._buffer.count("\n", self._offset, offset)
        self._offset = offset

    def _refill_buffer(self) -> bool:
        """Read more text into the buffer. Return False at the end of the document."""
        parts = [self._buffer[self._offset :]]
        char_count = 0
        for chunk in self._chunks:
            parts.append(chunk)
            # Doubling the buffer keeps the repeated parsing of a long value linear.
            if (char_count := char_count + len(chunk)) > max(_LOOKAHEAD_CHARS, len(parts[0])):
                break
        self._buffer, self._offset = "".join(parts), 0
        return char_count > 0


def _read_document(path: str, chunks: Iterator[str], matcher: ColumnMatcher) -> Iterator[Record | BadRow]:
    for row_number, (line_number, value) in enumerate(_read_rows(_Cursor(path, chunks), matcher), 1):
        yield _create_record(path, f"row {row_number} (line {line_number})", value)


def _read_rows(cursor: _Cursor, matcher: ColumnMatcher) -> Iterator[tuple[int, Any]]:
    """Yield the line number and value of each row in the document."""
    while character := cursor.peek_character():
        if character == "[":
            yield from _read_array_rows(cursor)
        elif character == "{":
            yield from _read_object_rows(cursor, matcher)
        elif not cursor.skip_character(","):
            yield cursor.line_number, cursor.read_value()


def _read_array_rows(cursor: _Cursor) -> Iterator[tuple[int, Any]]:
    cursor.skip_character("[")
    while not cursor.skip_character("]"):
        yield cursor.line_number, cursor.read_value()
        cursor.skip_character(",")


def _read_object_rows(cursor: _Cursor, matcher: ColumnMatcher) -> Iterator[tuple[int, Any]]:
    """Yield the rows of an object: a single row, a table, or a wrapper such as `{"data": [...]}`."""
    line_number, cells, wraps_rows = cursor.line_number, {}, False
    cursor.skip_character("{")
    while not cursor.skip_character("}"):
        key = str(cursor.read_value())
        cursor.skip_character(":")
        if cursor.is_at_object_array() and matcher.may_contain_rows(key, cells):
            wraps_rows = True
            yield from _read_array_rows(cursor)
        else:
            cells[key] = cursor.read_value()
        cursor.skip_character(",")
    if not wraps_rows:
        yield from ((line_number, row) for row in extract_rows(cells, matcher) or [cells])

"""Infer file-wide conventions, so that the meaning of a row does not depend on the order of the rows.

Each convention is inferred on first use, by an extra pass over the file. Most files need none.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from ...schemas.records import Cells, FileKind, Record, RecordReader
from ...schemas.settings.seeds import SeedSettings
from .cells import is_missing, read_texts
from .columns import Layout, find_layout, flatten_cells
from .errors import UnusableRowError
from .numbers import DecimalMark, infer_decimal_mark
from .options import find_option_indexes, read_options
from .ratings import parse_level

_MATH_DATA_SET_LEVELS = (None, 0, 1, 2, 3, 4, 5)


class Row(Struct, frozen=True):
    """A record with its nested objects flattened and its columns identified."""

    location: str
    cells: Cells
    layout: Layout
    file_kind: FileKind


def parse_row(record: Record, settings: SeedSettings) -> Row:
    cells = flatten_cells(record.cells)
    return Row(record.location, cells, find_layout(tuple(cells), settings), record.file_kind)


class FileConventions:
    """The level scale, decimal mark, option indexing and answer columns of one file."""

    def __init__(self, read_records: RecordReader, settings: SeedSettings) -> None:
        self._read_records = read_records
        self._settings = settings
        self._level_scale = None if settings.level_scale == "auto" else settings.level_scale
        self._is_answer_by_column: dict[str, bool] = {}

    def _scan_rows(self) -> Iterator[Row]:
        return (parse_row(record, self._settings) for record in self._read_records() if isinstance(record, Record))

    def get_level_scale(self, layout: Layout, is_usable: Callable[[Row], bool]) -> str:
        """Return `math` (the MATH data set's scale) if every usable row's level is an integer up to 5, else `ten`."""
        if self._settings.level_scale == "auto" and (layout.root_id or "difficulty" in (layout.level or "").lower()):
            return "ten"
        if self._level_scale is None:
            has_level_outside_math_scale = any(
                parse_level(row.cells.get(row.layout.level)) not in _MATH_DATA_SET_LEVELS and is_usable(row)
                for row in self._scan_rows()
            )
            self._level_scale = "ten" if has_level_outside_math_scale else "math"
        return self._level_scale

    @cached_property
    def decimal_mark(self) -> DecimalMark:
        if self._settings.decimal_mark != "auto":
            return DecimalMark(self._settings.decimal_mark)
        return infer_decimal_mark(
            (row.cells.get(row.layout.answer), str(row.cells.get(row.layout.statement)), row.file_kind)
            for row in self._scan_rows()
        )

    @cached_property
    def option_indexing(self) -> frozenset[str]:
        """The interpretations of a numeric answer (`zero`, `one`, `value`) that select an option in most rows."""
        if self._settings.option_index != "auto":
            return frozenset({self._settings.option_index})
        counts = Counter[str]()
        for row in self._scan_rows():
            with suppress(UnusableRowError):
                answer = ", ".join(read_texts(row.cells.get(self.find_answer_column(row))))
                counts.update(find_option_indexes(read_options(row.cells, row.layout), answer).keys())
        return frozenset(indexing for indexing, count in counts.items() if count == max(counts.values()))

    def find_answer_column(self, row: Row) -> str | None:
        """Return the answer column of `row`, or a fallback answer column if that cell is empty."""
        if row.layout.fallback_answers and is_missing(row.cells.get(row.layout.answer)):
            for column in row.layout.fallback_answers:
                if not is_missing(row.cells[column]) and self._is_answer_column(column):
                    return column
        return row.layout.answer

    def _is_answer_column(self, column: str) -> bool:
        """Return False if `column` differs from the answer in any row, such as a `label` column of topics."""
        if column not in self._is_answer_by_column:
            pairs = ((row.cells.get(column), row.cells.get(row.layout.answer)) for row in self._scan_rows())
            self._is_answer_by_column[column] = all(
                str(value) == str(answer) or is_missing(value) or is_missing(answer) for value, answer in pairs
            )
        return self._is_answer_by_column[column]

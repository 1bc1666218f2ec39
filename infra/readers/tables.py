"""Convert the rows of a CSV file or a worksheet to records, keyed by the header's column names."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from ...schemas.errors import UserError
from ...schemas.records import BadRow, ColumnMatcher, FileKind, Record

HEADER_SEARCH_ROWS = 50

TableRow = tuple[str, list[Any]]  # location and cells


def get_column_names(cells: list[Any]) -> list[str]:
    # Files joined with `cat` have a byte-order mark before each header.
    return [str(cell).strip().lstrip("\ufeff") for cell in cells]


def score_header(row: TableRow | BadRow, matcher: ColumnMatcher) -> tuple[int, bool, bool]:
    """Rank `row` as a header by (recognized column count, whether it has several cells, whether it has any)."""
    names = [] if isinstance(row, BadRow) else [name[:100] for name in get_column_names(row[1]) if name]
    return len(matcher.list_known_columns(names)), len(names) > 1, bool(names)


def find_header_index(rows: list[TableRow | BadRow], matcher: ColumnMatcher) -> int:
    """Return the index of the first row with the highest score."""
    return max(range(len(rows)), key=lambda index: score_header(rows[index], matcher))


def read_table(
    path: str, header: TableRow, rows: Iterable[TableRow | BadRow], file_kind: FileKind, matcher: ColumnMatcher
) -> Iterator[Record | BadRow]:
    """Yield a record for each row that is not empty. A repeated header sets the order of the columns below it."""
    names = get_column_names(header[1])
    for name in matcher.list_known_columns(names):
        if names.count(name) > 1:
            raise UserError(f"{path}, {header[0]}: two columns are named {name!r}. Rename one of them.")
    header_names = {name.casefold() for name in names} | {""}
    for row in rows:
        if isinstance(row, BadRow):
            yield row
            continue
        location, cells = row
        if all(str(cell).strip().lstrip("\ufeff").casefold() in header_names for cell in cells):
            if {name.casefold() for name in get_column_names(cells)} | {""} == header_names:
                names = get_column_names(cells)
                continue
            if not any(get_column_names(cells)):
                continue
        if len(cells) > len(names) and any(get_column_names(cells[len(names) :])):
            cause = f"{len(cells)} cells but {len(names)} columns; quote any text that contains the separator"
            yield BadRow(path, location, cause)
        else:
            yield Record(location, dict(zip_longest(names, cells[: len(names)], fillvalue="")), file_kind)

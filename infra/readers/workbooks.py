"""Read Excel workbooks. A cell is formatted by its number format, but is never rounded."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, fromstring, iterparse

from msgspec import Struct
from openpyxl import load_workbook
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import SHEET_MAIN_NS

from ...schemas.errors import UserError
from ...schemas.records import BadRow, ColumnMatcher, FileKind, InvalidCell, NumberText, Record
from .tables import HEADER_SEARCH_ROWS, TableRow, find_header_index, get_column_names, read_table

_SIGNIFICANT_DIGITS = 15  # Excel's precision
_FORMAT_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^]]*]')
_WORKBOOK_PART = re.compile(r"xl/workbook\d*\.xml")
_SCRIPT_OPERATORS = {"superscript": "^", "subscript": "_"}
_CELL_TAG, _FORMULA_TAG, _VALUE_TAG, _INLINE_STRING_TAG, _TEXT_RUN_TAG, _ROW_TAG, _MERGE_TAG = (
    f"{{{SHEET_MAIN_NS}}}{name}" for name in ("c", "f", "v", "is", "r", "row", "mergeCell")
)
_UNCALCULATED_FORMULA = InvalidCell("a formula has no saved value; recalculate and save the workbook in a spreadsheet")


class _SheetMarkup(Struct, frozen=True):
    """The parts of a worksheet's XML that openpyxl's streaming reader discards."""

    overrides: dict[int, dict[int, str | InvalidCell]]  # cell values that replace openpyxl's, by row and column
    merged_ranges: list[CellRange]


class _Table(Struct, frozen=True):
    header: TableRow
    has_statement_column: bool
    body: Iterator[TableRow]


def read_workbook(path: str, stream: BinaryIO, matcher: ColumnMatcher) -> Iterator[Record | BadRow]:
    """Yield the records of each visible sheet that has a statement column.

    If no sheet has one, read every visible sheet, so that the caller's error message can list their columns.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns about unsupported styles and extensions
            workbook = load_workbook(stream, read_only=True, data_only=True, rich_text=True)
        is_uncalculated = _is_recalculation_requested(stream)
        sheets = (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible")
        tables = [table for sheet in sheets if (table := _find_table(sheet, is_uncalculated, matcher))]
        for table in [table for table in tables if table.has_statement_column] or tables:
            yield from read_table(path, table.header, table.body, FileKind.SPREADSHEET, matcher)
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, SyntaxError) as error:
        raise UserError(f"Cannot read {path} as an xlsx workbook without a password: {error}") from None


def _is_recalculation_requested(stream: BinaryIO) -> bool:
    """Return whether `fullCalcOnLoad` is set, as by libraries that save 0 for each unevaluated formula."""
    # openpyxl reports True for this attribute when it is absent.
    with zipfile.ZipFile(stream) as archive:
        roots = [fromstring(archive.read(name)) for name in archive.namelist() if _WORKBOOK_PART.fullmatch(name)]
    return any(node.get("fullCalcOnLoad") in ("1", "true") for root in roots for node in root.iterfind("{*}calcPr"))


def _find_table(sheet: Any, is_uncalculated: bool, matcher: ColumnMatcher) -> _Table | None:
    markup = _scan_markup(sheet, is_uncalculated)
    rows = _read_rows(sheet, markup)
    if not (first_rows := list(islice(rows, HEADER_SEARCH_ROWS))):
        return None
    header_index = find_header_index(list(first_rows), matcher)
    names = get_column_names(first_rows[header_index][1])
    has_statement_column = bool(matcher.find_statement_column(names))
    # A merged statement or answer may be one problem on several rows, so repeat only columns such as the subject.
    shared_names = matcher.list_shared_columns(names)
    shared_columns = {index for index, name in enumerate(names) if name in shared_names}
    last_rows = {
        (merged_range.min_row, merged_range.min_col - 1): merged_range.max_row
        for merged_range in markup.merged_ranges
        if merged_range.min_col - 1 in shared_columns
    }
    # Cells to the right of the header are notes, not the overflow of an unquoted separator.
    body = (
        (location, (cells + [""] * len(names))[: len(names)])
        for location, cells in chain(first_rows[header_index + 1 :], rows)
    )
    return _Table(first_rows[header_index], has_statement_column, _fill_merged_cells(body, header_index + 2, last_rows))


def _scan_markup(sheet: Any, is_uncalculated: bool) -> _SheetMarkup:
    markup = _SheetMarkup({}, [])
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            if element.tag == _ROW_TAG:
                element.clear()
            elif element.tag == _MERGE_TAG:
                markup.merged_ranges.append(CellRange(element.attrib["ref"]))
            elif element.tag == _CELL_TAG and element.get("r") and (value := _read_override(element, is_uncalculated)):
                row_number, column_number = coordinate_to_tuple(element.attrib["r"])
                markup.overrides.setdefault(row_number, {})[column_number - 1] = value
    return markup


def _read_override(cell: Element, is_uncalculated: bool) -> str | InvalidCell | None:
    """Return the value of an unevaluated formula or of inline rich text, and None for any other `cell`."""
    if cell.find(_FORMULA_TAG) is not None and cell.get("t", "n") == "n":
        value = cell.findtext(_VALUE_TAG)
        return _UNCALCULATED_FORMULA if not value or (is_uncalculated and value == "0") else None
    text: Any = cell.find(_INLINE_STRING_TAG)
    if text is not None and text.find(_TEXT_RUN_TAG) is not None:
        return _format_rich_text(CellRichText.from_tree(text))
    return None


def _fill_merged_cells(
    rows: Iterable[TableRow], first_row_number: int, last_rows: dict[tuple[int, int], int]
) -> Iterator[TableRow]:
    """Repeat a merged cell in each non-empty row of its range. `last_rows` is keyed by row number and column index."""
    ranges: dict[int, tuple[int, Any]] = {}  # the last row number and the value, by column index
    for row_number, (location, cells) in enumerate(rows, first_row_number):
        if last_rows and any(cells):
            for index, cell in enumerate(cells):
                if last_row := last_rows.get((row_number, index)):
                    ranges[index] = last_row, cell
                elif index in ranges and row_number <= ranges[index][0]:
                    cells[index] = ranges[index][1]
        yield location, cells


def _read_rows(sheet: Any, markup: _SheetMarkup) -> Iterator[TableRow]:
    sheet.reset_dimensions()  # some programs store a wrong size, which would truncate the sheet
    for row_number, cells in enumerate(sheet.iter_rows(), 1):
        overrides = markup.overrides.get(row_number, {})
        values = [overrides.get(index) or read_cell(cell) for index, cell in enumerate(cells)]
        yield f"row {row_number} of sheet {sheet.title}", values


def read_cell(cell: Any) -> str | InvalidCell:
    """Return the text of an openpyxl `cell`, or an `InvalidCell` if the spreadsheet lost its value."""
    match value := cell.value:
        case None:
            return ""
        case CellRichText():
            return _format_rich_text(value)
        case bool() | str():
            return unescape(str(value))
        case datetime.date():
            return InvalidCell(
                f"the spreadsheet stored the date {value:%Y-%m-%d}; format the cell as text and retype it"
            )
        case datetime.time():
            if "AM/PM" in cell.number_format:
                return f"{value:%I:%M %p}".removeprefix("0")
            return _format_duration(value.hour * 3600 + value.minute * 60 + value.second)
        case datetime.timedelta():
            return _format_duration(round(value.total_seconds()))
        case _:
            return _format_number(value, _FORMAT_LITERAL.sub("", cell.number_format))


def _format_rich_text(text: CellRichText) -> str:
    return unescape("".join(map(_format_text_run, text)))


def _format_text_run(run: Any) -> str:
    """Format a superscript or subscript as LaTeX, since x² would otherwise be read as x2."""
    operator = None if isinstance(run, str) or run.font is None else _SCRIPT_OPERATORS.get(run.font.vertAlign)
    return f"{operator}{{{run}}}" if operator else str(run)


def _format_duration(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}" + (f":{seconds % 60:02}" if seconds % 60 else "")


def _format_number(value: float, number_format: str) -> NumberText | InvalidCell:
    if abs(value) >= 10**_SIGNIFICANT_DIGITS:
        return InvalidCell(f"the spreadsheet keeps only {_SIGNIFICANT_DIGITS} digits of {value}; store it as text")
    if "%" in number_format:
        return NumberText(f"{value * 100:.{_SIGNIFICANT_DIGITS}g}%")
    if "/" in number_format and abs((fraction := Fraction(value).limit_denominator(10_000)) - value) < 1e-12:
        return NumberText(fraction)
    width = len(number_format) if set(number_format) == {"0"} else 0
    return NumberText(f"{value:.{_SIGNIFICANT_DIGITS}g}".zfill(width))

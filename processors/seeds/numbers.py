"""Normalize spreadsheet numbers with a locale's separators, and detect values lost to automatic conversion."""

import re
from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any

from ...schemas.records import FileKind, NumberText
from .answers import has_multi_value_request
from .errors import UnusableRowError

# One number with separators, between an optional sign or currency and an optional exponent or unit.
_NUMBER = re.compile(r"([-+−€$£ ]{0,3})(\d+(?:[ .,\u202f]\d+)++)((?:[eE][-+]?\d+)?[^\d,]{0,20})")
_VALID_WITH_POINT = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:(?:,\d{3})+|(?:[ \u202f]\d{3})+))(?:\.\d+)?")
_VALID_WITH_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:[ \u202f]\d{3})+))(?:,\d+)?")
_SINGLE_NUMBER_PATTERN = re.compile(r"^0,\d\d|,0\d|\D\d{3},")  # unlike "2,5", which may be two values
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CONVERTED_TO_DATE = re.compile(rf"\d\d?-{_MONTH}|{_MONTH}-\d\d")
_FULL_DATE = re.compile(
    rf"(?:\d\d?([/.-])\d\d?\1(?:19|20)\d\d|(?:19|20)\d\d-\d\d-\d\d|\d\d?-{_MONTH}-\d+|\d\d\. {_MONTH})"
    r"(?:[ T]0?0:00(?::00)?)?"
)
_DATE_REQUEST = re.compile(r"date|day|when|deadline", re.IGNORECASE)
_ROUNDED_TO_EXPONENT = re.compile(r"-?\d[.,]\d{5}E\+(?:1[1-9]|[2-9]\d)")
_ACCOUNTING_NEGATIVE = re.compile(r"\([$€£]?\d+(?:\.\d+)?\)|\d[\d.,]*-")

# The two notations that stop a spreadsheet from converting a cell: ="1/2" and '1/2.
_TEXT_ESCAPE = re.compile(r"""="([^"]*)"|'([-+=(.\d][^']*)""")
_FORMULA = re.compile(r"=(?:[A-Z]{2,}\(|.*\b[A-Z]\$?\d+\b)")


class DecimalMark(Enum):
    POINT = "point"
    COMMA = "comma"
    UNKNOWN = "unknown"


def infer_decimal_mark(answers: Iterable[tuple[Any, str, FileKind]]) -> DecimalMark:
    """Infer the mark from the numbers that are valid with only one. `answers` yields (cell, statement, file_kind)."""
    has_point = has_comma = False
    for cell, statement, file_kind in answers:
        if not (number := _match_number(cell)):
            continue
        is_valid_with_point = _VALID_WITH_POINT.fullmatch(number[2])
        is_valid_with_comma = _VALID_WITH_COMMA.fullmatch(number[2])
        is_semicolon_csv = file_kind is FileKind.SEMICOLON_CSV
        if is_valid_with_point and not is_valid_with_comma:
            if not is_semicolon_csv:
                return DecimalMark.POINT
            has_point = True
        elif is_valid_with_comma and not is_valid_with_point and not has_multi_value_request(statement):
            has_comma = has_comma or is_semicolon_csv or bool(_SINGLE_NUMBER_PATTERN.search(number[2]))
    if has_point == has_comma:
        return DecimalMark.UNKNOWN
    return DecimalMark.POINT if has_point else DecimalMark.COMMA


def normalize_number(
    cell: Any, statement: str, file_kind: FileKind, get_decimal_mark: Callable[[], DecimalMark]
) -> Any:
    """Return `cell` with a decimal point. Raise `UnusableRowError` if its value is lost or ambiguous."""
    if file_kind is FileKind.SERIALIZED or type(cell) is not str:
        return cell
    if escape := _TEXT_ESCAPE.fullmatch(cell.strip()):
        cell = "".join(escape.groups(""))
    _check_spreadsheet_conversions(text := cell.strip(), statement)
    number = _match_number(cell)
    if not number or not _VALID_WITH_COMMA.fullmatch(number[2]):
        return cell
    is_valid_with_point = _VALID_WITH_POINT.fullmatch(number[2])
    may_be_two_values = (
        not is_valid_with_point and has_multi_value_request(statement) and not _SINGLE_NUMBER_PATTERN.search(number[2])
    )
    mark = get_decimal_mark()
    if mark is DecimalMark.COMMA:
        if may_be_two_values:
            raise UnusableRowError(
                f"{text} could be one number or two; write a decimal point, or a space after the comma"
            )
        return number[1] + re.sub(r"[^\d,]", "", number[2]).replace(",", ".") + number[3]
    is_ambiguous = file_kind is FileKind.SEMICOLON_CSV or not (is_valid_with_point or may_be_two_values)
    if mark is DecimalMark.UNKNOWN and "," in text and is_ambiguous:
        raise UnusableRowError(
            f"the comma in {text} may be a decimal mark; pass --decimal-mark comma or --decimal-mark point"
        )
    return cell


def _match_number(cell: Any) -> re.Match[str] | None:
    if not isinstance(cell, str) or isinstance(cell, NumberText):
        return None
    return _NUMBER.fullmatch(cell.strip().replace("\xa0", " "))


def _check_spreadsheet_conversions(text: str, statement: str) -> None:
    if _FORMULA.match(text):
        raise UnusableRowError(f"the answer is the spreadsheet formula {text[:40]}; export values instead of formulas")
    if _CONVERTED_TO_DATE.fullmatch(text) or (_FULL_DATE.fullmatch(text) and not _DATE_REQUEST.search(statement)):
        raise UnusableRowError(f"the spreadsheet converted the answer to the date {text}; retype it in a text cell")
    if _ROUNDED_TO_EXPONENT.fullmatch(text):
        raise UnusableRowError(f"the spreadsheet rounded the answer to {text}; retype it in a text cell")
    if _ACCOUNTING_NEGATIVE.fullmatch(text) and text not in statement:  # "(2)" may label an option
        raise UnusableRowError(
            f"{text} may be a negative number in accounting format; write it with a leading minus sign"
        )

"""Reject a row that its data set flags as invalid, or that needs an image."""

import re

from ...schemas.records import Cells
from .answers import PROOF_ERROR_MESSAGE
from .cells import is_missing
from .columns import Layout, normalize_name
from .errors import UnusableRowError

_TRUE_VALUES = {"true", "yes", "y", "1", "1.0", "valid"}
_FALSE_VALUES = {"false", "no", "n", "0", "0.0"}
_REJECTED_STATUS = re.compile(r"proof|rejected|(?:bad|wrong|no_correct|multiple_correct)_\w+")
# Each branch starts with a literal, which lets the search skip most positions.
_IMAGE_REFERENCE = re.compile(
    r"!\[[^]\n]{0,200}]\([^)\s]{0,300}[./][a-z]|<(?:img|image)(?:[\s_]?\d*>|\s+\w+=)|\[img[]=]|\\includegraphics"
    r"|\.(?:png|PNG|jpe?g|JPE?G|gif|svg)\b"
)
_FIGURE_REFERENCE = re.compile(r"(?:figure|diagram|picture) (?:below|above)\b")
_INLINE_FIGURE = re.compile(r"\[asy]|\\begin\{|\||\n.*\n")  # source code, a table, or lines of text


def check_validity_flags(cells: Cells, layout: Layout) -> None:
    for column in layout.validity_flags:
        if is_missing(cells[column]):
            continue
        name, value = normalize_name(column), str(cells[column]).strip().lower()
        if name.endswith("invalid"):
            is_rejected = value not in _FALSE_VALUES
        else:
            is_rejected = value not in _TRUE_VALUES if name.endswith("valid") else _REJECTED_STATUS.fullmatch(value)
        if is_rejected:
            cause = f"the data set flags it as invalid: {column} is {str(cells[column])[:40]!r}"
            raise UnusableRowError(PROOF_ERROR_MESSAGE if value == "proof" else cause)


def check_images(cells: Cells, layout: Layout, statement: str) -> None:
    for column in layout.images:
        if not is_missing(cells[column]) and str(cells[column]).lower() not in _FALSE_VALUES:
            raise UnusableRowError(f"the problem needs the image in column {column!r}, and only text is supported")
    if _IMAGE_REFERENCE.search(statement):
        raise UnusableRowError("the statement refers to an image file, and only text is supported")
    if (
        ("below" in statement or "above" in statement)
        and _FIGURE_REFERENCE.search(statement)
        and not _INLINE_FIGURE.search(statement)
    ):
        raise UnusableRowError("the statement refers to a figure that it does not contain")


def read_correctness_flags(cells: Cells, layout: Layout) -> dict[str, bool]:
    """Return the Boolean in each correctness column. Omit a column with another value, which may be the answer."""
    values = {column: str(cells[column]).strip().lower() for column in layout.correctness_flags}
    return {column: value == "true" for column, value in values.items() if value in ("true", "false")}

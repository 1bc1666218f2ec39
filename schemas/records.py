"""The rows of a seed file, as `infra.readers` produces them and `processors.seeds` consumes them."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import Any, Protocol

from msgspec import Struct

# One row of a code benchmark contains all its test cases, which can total tens of megabytes.
MAX_ROW_CHARS = 250_000_000

Cells = dict[Any, Any]  # the keys are `Any` so that callers can look up an absent column, which is None


class FileKind(Enum):
    """The kind of file that a record comes from, which determines whether its numbers may use a locale's separators."""

    SERIALIZED = auto()  # JSON, Parquet, Arrow or Delta
    SPREADSHEET = auto()  # xlsx, CSV or TSV
    SEMICOLON_CSV = auto()  # written by spreadsheets in locales with a decimal comma


class NumberText(str):
    """The digits of a value that its file stores as a number, not as text."""

    __slots__ = ()


class InvalidCell(Struct, frozen=True):
    """A value that the file does not preserve. It makes the row unusable only if its column is read."""

    cause: str


class Record(Struct, frozen=True):
    """One row of a file. `location` is one-based, such as "line 12" or "row 12"."""

    location: str
    cells: Cells
    file_kind: FileKind = FileKind.SERIALIZED


class BadRow(Struct, frozen=True):
    """A row that could not be converted to a problem. Reading continues with the next row."""

    file: str
    location: str
    cause: str

    def __str__(self) -> str:
        return f"{self.file}, {self.location}: {self.cause}"


# Reads a source from the start on every call.
RecordReader = Callable[[], Iterator[Record | BadRow]]


class ColumnMatcher(Protocol):
    """Recognizes column names, so that a reader can locate the header of a table and the rows of a JSON document."""

    def find_statement_column(self, names: Iterable[str]) -> str | None:
        """Return the member of `names` that is the problem statement, or None."""
        ...

    def list_known_columns(self, names: Iterable[str]) -> list[str]:
        """Return the members of `names` that have a role, such as statement or answer."""
        ...

    def list_shared_columns(self, names: Iterable[str]) -> list[str]:
        """Return the members of `names` whose value may apply to several rows, such as a passage or a subject."""
        ...

    def flatten_cells(self, cells: Cells) -> Cells:
        """Return `cells` with the fields of nested objects as columns."""
        ...

    def may_contain_rows(self, key: str, earlier_keys: Iterable[str]) -> bool:
        """Return whether the JSON member `key`, which follows `earlier_keys`, may be a list of rows and not a cell."""
        ...

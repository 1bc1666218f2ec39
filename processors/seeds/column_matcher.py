"""Expose column recognition to the file readers, which cannot import this package."""

from collections.abc import Iterable

from ...schemas.records import Cells
from ...schemas.settings.seeds import SeedSettings
from .columns import find_layout, flatten_cells, may_contain_rows


class SeedColumnMatcher:
    """A `ColumnMatcher` for the common column names and those in `settings`."""

    def __init__(self, settings: SeedSettings) -> None:
        self._settings = settings

    def find_statement_column(self, names: Iterable[str]) -> str | None:
        return find_layout(tuple(names), self._settings).statement

    def list_known_columns(self, names: Iterable[str]) -> list[str]:
        return find_layout(tuple(names), self._settings).list_columns()

    def list_shared_columns(self, names: Iterable[str]) -> list[str]:
        layout = find_layout(tuple(names), self._settings)
        return [column for column in (*layout.contexts, layout.table, layout.subject, layout.level) if column]

    def flatten_cells(self, cells: Cells) -> Cells:
        return flatten_cells(cells)

    def may_contain_rows(self, key: str, earlier_keys: Iterable[str]) -> bool:
        return may_contain_rows(key, earlier_keys)

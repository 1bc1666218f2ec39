"""Keyset pagination of a table, newest rows first."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct

from ....schemas.text import sanitize_text
from ..client import Lake
from ..sql import quote_literal

PAGE_SIZE = 25


class PageQuery(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The cursor of a page: `created_at` and `id` of the last row of the previous one. Subclasses add filters."""

    before: Annotated[datetime, Meta(tz=True)] | None = None
    after_id: Annotated[str, Meta(max_length=200)] = ""

    def build_equalities(self, *columns: str) -> list[str]:
        """Return an SQL condition for each of `columns` whose field is set."""
        return [
            f"{column} = {quote_literal(sanitize_text(value))}"
            for column in columns
            if (value := getattr(self, column))
        ]


class Page(Struct, frozen=True):
    rows: list[dict[str, Any]]
    next: PageQuery | None  # None on the last page
    total: int | None  # the number of matching rows, on the first page only


def read_page(lake: Lake, table_name: str, columns: str, conditions: list[str], query: PageQuery) -> Page:
    """Return the page at the cursor of `query`, of the rows that satisfy all `conditions`."""
    source = f"FROM {table_name} WHERE {' AND '.join(conditions) or 'true'}"
    cursor_condition = ""
    if query.before:
        timestamp, last_id = quote_literal(query.before.isoformat()), quote_literal(sanitize_text(query.after_id))
        cursor_condition = f"AND created_at <= {timestamp} AND (created_at < {timestamp} OR id > {last_id})"
    sql = f"SELECT {columns}, created_at {source} {cursor_condition} ORDER BY created_at DESC, id LIMIT {PAGE_SIZE + 1}"
    rows = lake.run_query(sql, table_name).to_pylist()
    if len(rows) <= PAGE_SIZE:
        return Page(rows, next=None, total=None if query.before else len(rows))
    total = None if query.before else lake.run_query(f"SELECT count(*) AS n {source}", table_name)["n"][0].as_py()
    last_row = rows[PAGE_SIZE - 1]
    return Page(rows[:PAGE_SIZE], PageQuery(before=last_row["created_at"], after_id=last_row["id"]), total)

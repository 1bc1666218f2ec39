"""Quoting of values for DataFusion SQL, because deltalake does not support bound parameters."""

from collections.abc import Collection, Iterable

_MAX_LITERAL_LIST_SIZE = 200


def quote_literal(text: str) -> str:
    """Return `text` as an SQL string literal."""
    return "'" + text.replace("'", "''") + "'"


def build_overlap_condition(list_column: str, values: Iterable[str]) -> str:
    """Return the SQL condition that the list in `list_column` has one of `values`, which may be empty."""
    return f"array_has_any({list_column}, make_array({', '.join(map(quote_literal, {'', *values}))}))"


def build_in_condition(column: str, values: Iterable[str]) -> str:
    """Return the SQL condition that `column` is in `values`, which may be empty."""
    # SQL has no empty list, so the empty string is always included.
    return f"{column} IN ({', '.join(map(quote_literal, {'', *values}))})"


def build_large_in_condition(column: str, values: Collection[str]) -> str:
    """Return the same condition as `build_in_condition`, for `Lake.run_query` only.

    DataFusion takes about 0.3 ms to plan each literal of an IN list, so a long list becomes a subquery.
    """
    if len(values) <= _MAX_LITERAL_LIST_SIZE:
        return build_in_condition(column, values)
    return f"{column} IN (SELECT unnest(make_array({', '.join(map(quote_literal, values))})))"

"""Plain-text formatting of tables, counts, durations and sizes."""

from collections.abc import Sequence

_SECONDS_PER_UNIT = {"d": 86_400, "h": 3600, "min": 60}
_BYTES_PER_UNIT = {"TB": 1e12, "GB": 1e9, "MB": 1e6, "kB": 1e3}


def format_table(headings: Sequence[str], rows: Sequence[Sequence[str]], text_column_count: int = 2) -> list[str]:
    """Return indented lines. The first `text_column_count` columns are left-aligned, and the others right-aligned."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    format_specs = [f"{'<' if index < text_column_count else '>'}{width}" for index, width in enumerate(widths)]
    return [("  " + "  ".join(map(format, row, format_specs, strict=False))).rstrip() for row in (headings, *rows)]


def format_quantity(count: int, noun: str) -> str:
    """Return text such as "1 event" or "2,000 events"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_duration(seconds: float | None) -> str:
    """Return `seconds` in the largest unit that gives at least 2, or "" for None."""
    if seconds is None:
        return ""
    for unit, unit_seconds in _SECONDS_PER_UNIT.items():
        if seconds >= 2 * unit_seconds:
            return f"{seconds / unit_seconds:,.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"


def format_bytes(byte_count: float | None) -> str:
    """Return `byte_count` in the largest decimal unit that gives at least 1, or "" for None."""
    if byte_count is None:
        return ""
    for unit, unit_bytes in _BYTES_PER_UNIT.items():
        if byte_count >= unit_bytes:
            return f"{byte_count / unit_bytes:,.1f} {unit}"
    return f"{byte_count:.0f} B"

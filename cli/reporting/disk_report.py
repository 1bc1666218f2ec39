"""The disk section of `funicular status`."""

from collections.abc import Mapping

from ...infra.lake.disk_history import Store
from ...streams.monitoring.disk_usage import DiskUsage
from .formatting import format_bytes, format_duration, format_table

_HEADINGS = ("store", "location", "used", "free", "growth", "over", "full in")
_UNKNOWN_SIZE_NOTES = {
    Store.LAKE: "The lake is too large to list now. The next run or `funicular vacuum` measures it.",
    Store.KAFKA: "The cluster does not report sizes to this user.",
}


def format_disk_usage(usage_by_store: Mapping[Store, DiskUsage]) -> list[str]:
    rows, notes = [], []
    for store, usage in usage_by_store.items():
        growth = usage.growth_bytes_per_hour
        full_in_s = usage.free_bytes / growth * 3600 if usage.free_bytes and growth and growth > 0 else None
        rows.append(
            (
                store,
                usage.location,
                format_bytes(usage.used_bytes),
                format_bytes(usage.free_bytes),
                "" if growth is None else f"{'-' if growth < 0 else '+'}{format_bytes(abs(growth))}/h",
                format_duration(usage.growth_window_s),
                format_duration(full_in_s),
            )
        )
        if usage.used_bytes is None:
            notes.append(f"  {_UNKNOWN_SIZE_NOTES[store]}")
        elif usage.age_s:
            notes.append(f"  The size of {store} was measured {format_duration(usage.age_s)} ago.")
    return format_table(_HEADINGS, rows) + notes

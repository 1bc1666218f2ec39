"""Moves rows between `problems` and `quarantine`."""

from collections.abc import Callable, Iterable
from itertools import batched

import msgspec

from ...schemas.tables import ProblemRow, QuarantineRow
from .client import Lake
from .sql import build_in_condition

_WRITER_NAME = "funicular.quarantine"
_BATCH_SIZE = 50_000
_LINEAGE_COLUMNS = ["id", "root_id", "ancestors", "dependency_ids"]

type LineagePredicate = Callable[[Iterable[str]], bool]  # receives the ids in a row's `Problem.lineage`


def update_quarantine(lake: Lake, is_held_out: LineagePredicate) -> None:
    """Move the held-out rows to `quarantine`, and all other rows to `problems`. Idempotent.

    Rows are copied before they are deleted, so a crash can duplicate a row across the tables but cannot lose it.
    """
    _move_rows(lake, "problems", "quarantine", QuarantineRow, is_held_out)
    _move_rows(lake, "quarantine", "problems", ProblemRow, lambda lineage: not is_held_out(lineage))


def _move_rows(lake: Lake, source: str, target: str, row_type: type[ProblemRow], should_move: LineagePredicate) -> None:
    # The table is opened before the reads, so that `append_rows` fails if a concurrent move commits first.
    target_table = lake.open_table(target)
    depths_and_ids = sorted(
        (len(ancestors), row_id)
        for row_id, root_id, ancestors, dependency_ids in lake.read_values(source, _LINEAGE_COLUMNS)
        if should_move((root_id, *ancestors, *(dependency_ids or ()), row_id))
    )
    # Parents are copied first and deleted last, so every version of `problems` has the parent of each of its rows.
    conditions = [
        build_in_condition("id", (row_id for _, row_id in batch))
        for batch in batched(depths_and_ids, _BATCH_SIZE, strict=False)
    ]
    for condition in conditions:
        copied_ids = {row_id for (row_id,) in lake.read_values(target, ["id"], condition)}
        rows = [row for row in lake.read_arrow(source, where=condition).to_pylist() if row["id"] not in copied_ids]
        lake.append_rows(target_table, msgspec.convert(rows, list[row_type]), writer=_WRITER_NAME)
    for condition in reversed(conditions):
        lake.delete_rows(source, condition)

"""Joins a snapshot's problems with their diagnoses and attempts, in streaming fashion."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from ...infra.lake.queries.snapshot import ColumnValues, Snapshot, ValuesByProblemId
from ...schemas.problem import Problem


class ExportRow(Problem, frozen=True, kw_only=True):
    """A problem at one table version, with its newest pool and its most relevant diagnosis."""

    pass_rate: float | None
    attempts: int
    checkpoint: str
    wrong_response: str | None = None  # a student's complete, wrong attempt


def read_rows(snapshot: Snapshot, min_attempts: int) -> Iterator[ExportRow]:
    """Stream the rows sorted by id, preferring pass rates from at least `min_attempts` attempts."""
    return _join_problems(snapshot, _select_diagnoses(snapshot, min_attempts))


def read_rows_with_wrong_responses(snapshot: Snapshot, min_attempts: int) -> Iterator[ExportRow]:
    """Stream the same rows as `read_rows`, with `wrong_response` set if the problem has one."""
    return _join_problems(snapshot, _select_diagnoses(snapshot, min_attempts), snapshot.read_wrong_responses())


def read_rows_by_family(snapshot: Snapshot, min_attempts: int) -> Iterator[ExportRow]:
    """Stream the rows grouped by family, parents first. A rejected child can set its parent's `chain_end`."""
    intern_values = cache(dict[str, Any])  # saves memory: a million diagnoses have only a few distinct values
    diagnoses = {
        problem_id: intern_values(tuple(values.items()))
        for problem_id, values in _select_diagnoses(snapshot, min_attempts)
    }
    chain_ends = dict(snapshot.read_chain_ends())
    for row in snapshot.read_problems_by_family():
        yield msgspec.convert(row | diagnoses.get(row["id"], {}) | chain_ends.get(row["id"], {}), ExportRow)


def _select_diagnoses(snapshot: Snapshot, min_attempts: int) -> ValuesByProblemId:
    """Yield each problem's id with the diagnosis to export, whose `pool` is replaced by the newest one.

    Prefer the current student's newest pass rate from at least `min_attempts` attempts.
    If there is no such rate, fall back to that student's newest rate, and then to an earlier student's.
    """
    student = snapshot.student

    def get_relevance(diagnosis: ColumnValues) -> tuple[bool, ...]:
        is_measured = student.has_measured(diagnosis["checkpoint"], diagnosis["attempts"], min_attempts)
        return is_measured, diagnosis["attempts"] > 0, diagnosis["checkpoint"] in student.checkpoints

    for problem_id, group in snapshot.read_diagnoses():
        diagnoses = list(group)
        yield problem_id, max(diagnoses, key=get_relevance) | {"pool": diagnoses[0]["pool"]}


def _join_problems(snapshot: Snapshot, *extra_columns: ValuesByProblemId) -> Iterator[ExportRow]:
    rows = snapshot.read_problems_by_id()
    for values_by_id in extra_columns:
        rows = _merge_sorted_rows(rows, values_by_id)
    return (msgspec.convert(row, ExportRow) for row in rows)


def _merge_sorted_rows(rows: Iterator[ColumnValues], values_by_id: ValuesByProblemId) -> Iterator[ColumnValues]:
    """Left-join `rows` with `values_by_id`. Both must be sorted by problem id."""
    entry = next(values_by_id, None)
    for row in rows:
        while entry and entry[0] < row["id"]:
            entry = next(values_by_id, None)
        yield row | entry[1] if entry and entry[0] == row["id"] else row

"""Reproducible, streaming reads of one version of `problems` and of the matching rows in the other tables.

Each Delta table has its own versions, so the other tables are filtered by a cutoff time: that of the last batch in the
`problems` version. The sink gives a batch one timestamp and commits `problems` last, so every later write is after
the cutoff.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any

import pyarrow as pa
from deltalake import QueryBuilder, SessionConfig
from deltalake.exceptions import DeltaError

from ....schemas.errors import ServiceUnavailableError, UserError
from ....schemas.outcomes import Verdict
from ....schemas.reasoning import THINK_START_TAG
from ....schemas.settings import PromptSettings
from ..client import Lake
from ..sql import quote_literal
from .pass_rates import RETESTS_TRANSACTION_ID
from .students import StudentHistory

type ColumnValues = dict[str, Any]
type ValuesByProblemId = Iterator[tuple[str, ColumnValues]]  # sorted by problem id

# Above this memory limit a sort spills to the temporary directory but a join fails, so callers join in Python.
_SESSION_CONFIG = SessionConfig().with_memory_limit(256 << 20).with_target_partitions(1)
_MAX_BATCH_ROWS = 1024
_MAX_BATCH_BYTES = 4 << 20  # a sort merges whole batches, so many of them must fit in the memory limit
_TEXT_COLUMNS_BY_TABLE = {"problems": "statement, answer, solution, tests", "attempts": "response"}
_EPOCH = datetime.fromtimestamp(0, UTC)
_PROBLEM_COLUMNS = """
id, parent_id, root_id, ancestors, domain, subject, level, difficulty, statement, answer, solution, tests,
agent, strategy, engine, evidence, source, origin, chain_end, pool, pass_rate, attempts, checkpoint"""
# A version that release 0.1.0 wrote does not have these.
_ADDED_COLUMNS = ("task", "complexity", "checker", "reasoning", "hint_fraction", "dependency_ids", "dependency_seeds")


class Snapshot:
    """The lake at one version of `problems`. Later appends and compactions do not change what its methods return."""

    def __init__(self, lake: Lake, version: int | None = None, prompt: PromptSettings | None = None) -> None:
        self._lake = lake
        self._problems = lake.open_table("problems", version)
        self.version = self._problems.version()
        stored_names = {column.name for column in self._problems.schema().fields}
        self._columns = ", ".join([_PROBLEM_COLUMNS, *(name for name in _ADDED_COLUMNS if name in stored_names)])
        self.table_id = str(self._problems.metadata().id)
        # The WHERE clause forces a scan, because the statistics in the Delta log have only millisecond precision.
        (totals,) = self._run_query(
            "SELECT count(*) AS row_count, max(created_at) AS newest FROM problems WHERE length(id) > 0"
        )
        self.row_count: int = totals["row_count"]
        retested_at = _EPOCH + timedelta(microseconds=self._problems.transaction_version(RETESTS_TRANSACTION_ID) or 0)
        self.cutoff: datetime = max(totals["newest"] or _EPOCH, retested_at)
        self.student = StudentHistory(lake, self.cutoff).get_student(prompt)
        self._cutoff_condition = f"created_at <= {quote_literal(self.cutoff.isoformat())}"

    def read_problems_by_id(self) -> Iterator[ColumnValues]:
        """Stream the problems sorted by id. Ids are hashes, so this is a deterministic shuffle."""
        return self._run_sorted_query(f"SELECT {self._columns} FROM problems ORDER BY id")

    def read_problems_by_family(self) -> Iterator[ColumnValues]:
        """Stream the problems sorted by `root_id`, with parents before their children."""
        return self._run_sorted_query(f"SELECT {self._columns} FROM problems ORDER BY root_id, depth, id")

    def read_statements(self) -> Iterator[tuple[str, str]]:
        """Stream each problem's (id, statement), in unspecified order."""
        return ((row["id"], row["statement"]) for row in self._run_query("SELECT id, statement FROM problems"))

    def read_seed_sources(self) -> Iterator[tuple[str, str]]:
        """Stream one (root_id, source) per family. A family that was ingested from an export has several seeds."""
        sql = "SELECT root_id, min(source) AS source FROM problems WHERE parent_id IS NULL GROUP BY root_id"
        return ((row["root_id"], row["source"]) for row in self._run_query(sql))

    def list_attempt_counts(self) -> list[int]:
        """Return the distinct numbers of attempts in the current student's diagnoses."""
        sql = f"SELECT DISTINCT checkpoint, attempts FROM diagnoses WHERE attempts > 0 AND {self._cutoff_condition}"
        rows = self._run_query(sql, "diagnoses")
        return sorted({row["attempts"] for row in rows if row["checkpoint"] in self.student.checkpoints})

    def read_diagnoses(self) -> Iterator[tuple[str, Iterator[ColumnValues]]]:
        """Stream each problem id, in ascending order, with its diagnoses from newest to oldest."""
        return self._read_groups("diagnoses", "pool, pass_rate, attempts, checkpoint", "true", "created_at DESC")

    def read_wrong_responses(self) -> ValuesByProblemId:
        """Stream each problem's newest wrong response, in the column `wrong_response`.

        Truncated responses are skipped because they might have reached the correct answer, and lucky ones because
        they contain it.
        """
        condition = f"verdict = '{Verdict.WRONG}' AND NOT lucky AND NOT truncated AND btrim(response, ' \t\r\n') <> ''"
        groups = self._read_groups("attempts", "response AS wrong_response", condition, "created_at DESC")
        return ((problem_id, next(rows)) for problem_id, rows in groups)

    def has_reasoning_attempt(self) -> bool:
        """Return whether any attempt by the current student starts with a think block."""
        sql = (
            "SELECT checkpoint FROM attempts"
            f" WHERE starts_with(response, '{THINK_START_TAG}') AND {self._cutoff_condition}"
        )
        return any(row["checkpoint"] in self.student.checkpoints for row in self._run_query(sql, "attempts"))

    def read_chain_ends(self) -> ValuesByProblemId:
        """Stream, for each parent, the `chain_end` of the first rejected child that ended its chain."""
        groups = self._read_groups("rejects", "chain_end", "chain_end IS NOT NULL", "created_at", key="parent_id")
        return ((parent_id, next(rows)) for parent_id, rows in groups)

    def _read_groups(
        self, table_name: str, columns: str, condition: str, order_by: str, key: str = "problem_id"
    ) -> Iterator[tuple[str, Iterator[ColumnValues]]]:
        """Yield each value of the column `key` with its rows up to the cutoff, sorted by `order_by`."""
        sql = (
            f"SELECT {key}, {columns} FROM {table_name} WHERE {condition} AND {self._cutoff_condition}"
            f" ORDER BY {key}, {order_by}, id"
        )
        return groupby(self._run_sorted_query(sql, table_name), key=lambda row: row.pop(key))

    def _run_sorted_query(self, sql: str, table_name: str = "problems") -> Iterator[ColumnValues]:
        """Run `sql` with a batch size at which even the table's largest rows stay within `_MAX_BATCH_BYTES`."""
        batch_size = _MAX_BATCH_ROWS
        if text_columns := _TEXT_COLUMNS_BY_TABLE.get(table_name):
            if table_name == "problems" and "reasoning" in self._columns:
                text_columns += ", reasoning"
            size_sql = f"SELECT max(octet_length(concat({text_columns}))) AS bytes FROM {table_name}"
            (largest_row,) = self._run_query(size_sql, table_name)
            batch_size = min(batch_size, 1 + _MAX_BATCH_BYTES // (largest_row["bytes"] or 1))
        return self._run_query(sql, table_name, batch_size)

    def _run_query(
        self, sql: str, table_name: str = "problems", batch_size: int = _MAX_BATCH_ROWS
    ) -> Iterator[ColumnValues]:
        table = self._problems if table_name == "problems" else self._lake.open_table(table_name)
        builder = QueryBuilder(_SESSION_CONFIG.with_batch_size(batch_size)).register(table_name, table)
        try:
            for batch in pa.RecordBatchReader.from_stream(builder.execute(sql)):
                yield from batch.to_pylist()
        except (DeltaError, pa.ArrowException, OSError) as error:
            if "not found" in str(error) and self.version < self._lake.get_version("problems"):
                raise UserError(
                    f"a vacuum has deleted data files of version {self.version}; export a later version"
                ) from error
            raise ServiceUnavailableError(f"could not read {self._lake.get_table_uri(table_name)}: {error}") from error

"""The client for the Delta tables under one directory or object-store prefix."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, QueryBuilder, Transaction, WriterProperties, write_deltalake
from deltalake.exceptions import DeltaError, TableNotFoundError

from ...schemas import tables
from ...schemas.checkpoints import CheckpointRow
from ...schemas.errors import DiskFullError, ServiceUnavailableError, UserError
from ...schemas.problem import Problem
from ..disk import is_disk_full_error
from .columns import find_missing_columns, get_arrow_schema, to_arrow
from .sql import build_large_in_condition, quote_literal

TABLES: dict[str, type[msgspec.Struct]] = {
    "attempts": tables.AttemptRow,
    "diagnoses": tables.DiagnosisRow,
    "rejects": tables.RejectRow,
    "checkpoints": CheckpointRow,
    "reviews": tables.ReviewRow,
    "seeds": tables.SeedRow,
    "holdouts": tables.HoldoutRow,
    "quarantine": tables.QuarantineRow,
    "splits": tables.SplitRow,
    "tasks": tables.TaskRow,
    "problems": tables.ProblemRow,  # created last, so its existence implies that of the others
}
PROBLEM_TABLES = ("problems", "quarantine")  # every stored problem is in one of these
MAX_COMMIT_RETRIES = 100
AUTO_VACUUM_KEY = "funicular.autoVacuum"  # a property that the tables of release 0.1.0 do not have

_LAZILY_CREATED_TABLES = ("quarantine", "splits", "tasks")  # missing from a lake written by release 0.1.0
_TARGET_FILE_BYTES = 16 << 20  # each compaction rewrites all smaller files, so this bounds its cost
# A larger commit is compressed at once and never merged, since a merge would store its rows twice for a week.
_LARGE_COMMIT_BYTES = 1 << 20
_RECENT_FILE_COUNT = 100
_LARGE_COMMIT_PROPERTIES = WriterProperties(compression="ZSTD", compression_level=1, statistics_truncate_length=64)
_ANSI_COLOUR_PATTERN = re.compile(r"\x1b\[\d*m")
_FORMAT_VERSION_KEY = "funicular.format"
_TABLE_PROPERTIES = {
    "delta.enableChangeDataFeed": "true",
    "delta.enableExpiredLogCleanup": "false",  # only a vacuum may expire old versions, since it retains the pins
    AUTO_VACUUM_KEY: "true",
    _FORMAT_VERSION_KEY: str(tables.FORMAT_VERSION),
}


class Lake:
    """A blocking client for the tables under `uri`.

    Reads use the newest table version unless `version` is given, and return rows in no defined order. `where` is an
    SQL condition. A missing lake raises `UserError`, and a storage failure raises `ServiceUnavailableError`.
    """

    def __init__(self, uri: str) -> None:
        self.uri = uri.rstrip("/") if "://" in uri else str(Path(uri).expanduser().resolve())

    def get_table_uri(self, table_name: str) -> str:
        return f"{self.uri}/{table_name}"

    def exists(self, table_name: str = "problems") -> bool:
        try:
            self.open_table(table_name)
        except UserError:
            return False
        return True

    def create_tables(self) -> None:
        """Create the tables that do not exist yet."""
        if not self.exists():
            for table_name in TABLES:
                self._create_table(table_name)

    def open_table(self, table_name: str, version: int | None = None) -> DeltaTable:
        with self.translate_errors():
            table = self._open_and_migrate_table(table_name)
            if version is not None:
                if not 0 <= version <= table.version():
                    raise UserError(f"{table_name} has versions 0 to {table.version()}, not {version}")
                try:
                    table.load_as_version(version)
                except TableNotFoundError as error:
                    raise _create_expired_version_error(table_name, version) from error
        return table

    def get_version(self, table_name: str) -> int:
        return self.open_table(table_name).version()

    def read_batches(
        self, table_name: str, columns: list[str] | None = None, where: str | None = None, version: int | None = None
    ) -> Iterator[pa.RecordBatch]:
        with self._translate_read_errors(table_name, version):
            yield from pa.RecordBatchReader.from_stream(self.open_table(table_name, version).scan(columns, where))

    def read_arrow(
        self, table_name: str, columns: list[str] | None = None, where: str | None = None, version: int | None = None
    ) -> pa.Table:
        with self._translate_read_errors(table_name, version):
            return pa.table(self.open_table(table_name, version).scan(columns, where))

    def read_rows(self, table_name: str, where: str | None = None, version: int | None = None) -> Iterator[Any]:
        """Yield each row as an instance of `TABLES[table_name]`."""
        for batch in self.read_batches(table_name, where=where, version=version):
            yield from msgspec.convert(batch.to_pylist(), list[TABLES[table_name]])

    def read_values(self, table_name: str, columns: list[str], where: str | None = None) -> Iterator[tuple[Any, ...]]:
        """Yield each row as a tuple of `columns`."""
        for batch in self.read_batches(table_name, columns, where):
            yield from zip(*(batch[column].to_pylist() for column in columns), strict=True)

    def read_problems[T: Problem](self, ids: Iterable[str], row_type: type[T] = Problem) -> dict[str, T]:
        """Return the rows of `problems` with these `ids`, by id, without their long `reasoning`. Omit unknown ids."""
        columns = ", ".join(f'"{name}"' for name in row_type.__struct_fields__ if name != "reasoning")
        sql = f"SELECT {columns} FROM problems WHERE {build_large_in_condition('id', set(ids))}"
        rows = self.run_query(sql, "problems").to_pylist()
        return {problem.id: problem for problem in msgspec.convert(rows, list[row_type])}

    def run_query(self, sql: str, *table_names: str) -> pa.Table:
        """Run DataFusion `sql`, which may refer to the tables in `table_names`."""
        builder = QueryBuilder()
        for table_name in table_names:
            builder.register(table_name, self.open_table(table_name))
        with self.translate_errors():
            return pa.RecordBatchReader.from_stream(builder.execute(sql)).read_all()  # `pa.table` would import pandas

    def append_rows(self, table: str | DeltaTable, rows: Sequence[msgspec.Struct], writer: str | None = None) -> None:
        """Append `rows` in one commit.

        If `table` is a handle and `writer` is given, the commit fails when another process has committed under the
        same `writer` name since the handle was last updated. This fences a writer that was paused and replaced.
        """
        if not rows:
            return
        handle = self.open_table(table) if isinstance(table, str) else table
        transactions = [Transaction(writer, handle.version() + 1)] if writer else None
        properties = CommitProperties(max_commit_retries=MAX_COMMIT_RETRIES, app_transactions=transactions)
        with self.translate_errors():
            data = to_arrow(rows)
            compression = _LARGE_COMMIT_PROPERTIES if data.nbytes > _LARGE_COMMIT_BYTES else None
            write_deltalake(handle, data, mode="append", commit_properties=properties, writer_properties=compression)

    def commit_transaction(self, table: DeltaTable, transaction_id: str, value: int) -> None:
        """Commit a version without rows that sets `table.transaction_version(transaction_id)` to `value`."""
        transactions = [Transaction(transaction_id, value)]
        properties = CommitProperties(max_commit_retries=MAX_COMMIT_RETRIES, app_transactions=transactions)
        no_rows = pa.schema(table.schema().to_arrow()).empty_table()
        with self.translate_errors():
            write_deltalake(table, no_rows, mode="append", commit_properties=properties)

    def delete_rows(self, table_name: str, where: str) -> None:
        with self.translate_errors():
            self.open_table(table_name).delete(where)

    def compact_table(self, table_name: str) -> None:
        """Merge small files. Concurrent writes are safe, and the old files are kept for readers of old versions."""
        with self.translate_errors():
            table = self.open_table(table_name)
            files = pa.table(table.get_add_actions()).sort_by("modification_time")
            recent_sizes = files["size_bytes"].to_pylist()[-_RECENT_FILE_COUNT:]
            has_large_commits = sum(recent_sizes) > _LARGE_COMMIT_BYTES * len(recent_sizes)
            target_size = _LARGE_COMMIT_BYTES if has_large_commits else _TARGET_FILE_BYTES
            table.optimize.compact(target_size=target_size, max_concurrent_tasks=1)

    def get_current_checkpoint(self, kind: str) -> CheckpointRow | None:
        """Return the most recently promoted checkpoint of `kind`, or None if there is none."""
        promoted_rows = self.read_rows("checkpoints", f"promoted AND kind = {quote_literal(kind)}")
        return max(promoted_rows, key=lambda row: row.created_at, default=None)

    def read_holdouts(self) -> Iterator[tuple[str, str]]:
        """Yield the statement and source of each holdout."""
        return self.read_values("holdouts", ["statement", "source"])

    def add_holdouts(self, problems: Iterable[Problem]) -> int:
        """Add `problems` to `holdouts` and return the number of new statements. Does not update `quarantine`."""
        # A statement has one row per file, so that removing one file keeps the statements that another file lists.
        holdouts = self.read_values("holdouts", ["id", "source"])
        stored_keys = {(problem_id, tables.get_file_name(source)) for problem_id, source in holdouts}
        now = datetime.now(UTC)
        new_rows = {
            key: tables.HoldoutRow(id=problem.id, statement=problem.statement, source=problem.source, created_at=now)
            for problem in problems
            if (key := (problem.id, tables.get_file_name(problem.source))) not in stored_keys
        }
        self.append_rows("holdouts", list(new_rows.values()))
        return len({problem_id for problem_id, _ in new_rows} - {problem_id for problem_id, _ in stored_keys})

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        try:
            yield
        except TableNotFoundError as error:
            raise UserError(f"there is no factory's lake at {self.uri}; check --home and --lake") from error
        except (DeltaError, OSError) as error:
            if is_disk_full_error(error):
                raise DiskFullError(f"{self.uri} has no space for a commit") from error
            cause = " ".join(_ANSI_COLOUR_PATTERN.sub("", str(error)).split())
            raise ServiceUnavailableError(f"the lake at {self.uri} failed: {cause}") from error

    @contextmanager
    def _translate_read_errors(self, table_name: str, version: int | None) -> Iterator[None]:
        try:
            with self.translate_errors():
                yield
        except pa.ArrowInvalid as error:
            if version is not None and "not found" in str(error):
                raise _create_expired_version_error(table_name, version) from error
            raise

    def _create_table(self, table_name: str) -> None:
        try:
            with self.translate_errors():
                DeltaTable.create(
                    self.get_table_uri(table_name),
                    get_arrow_schema(TABLES[table_name]),
                    mode="ignore",
                    name=table_name,
                    description=TABLES[table_name].__doc__,
                    configuration=_TABLE_PROPERTIES,
                    commit_properties=CommitProperties(max_commit_retries=0),
                    raise_if_key_not_exists=False,
                )
        except ServiceUnavailableError:
            # The commit also fails if another worker has just created the table.
            if not DeltaTable.is_deltatable(self.get_table_uri(table_name)):
                raise

    def _open_and_migrate_table(self, table_name: str) -> DeltaTable:
        """Open the newest version, after adding the table or any column that an earlier release did not have."""
        table_uri = self.get_table_uri(table_name)
        try:
            table = DeltaTable(table_uri)
        except TableNotFoundError:
            if table_name not in _LAZILY_CREATED_TABLES or not self.exists():
                raise
            self._create_table(table_name)
            table = DeltaTable(table_uri)
        check_format_version(table)
        if missing_columns := find_missing_columns(table, TABLES[table_name]):
            try:
                table.alter.add_columns(missing_columns)
            except DeltaError:
                # The commit also fails if another worker has just added the columns.
                table.update_incremental()
                if find_missing_columns(table, TABLES[table_name]):
                    raise
        return table


def check_format_version(table: DeltaTable) -> None:
    """Raise `ServiceUnavailableError` if a later release wrote `table` in a format that this one cannot read."""
    format_version = int(table.metadata().configuration.get(_FORMAT_VERSION_KEY, 0))
    if format_version > tables.FORMAT_VERSION:
        raise ServiceUnavailableError(
            f"{table.table_uri} has format {format_version}, but this release supports at most "
            f"{tables.FORMAT_VERSION}; upgrade Funicular"
        )


def _create_expired_version_error(table_name: str, version: int) -> UserError:
    return UserError(f"version {version} of {table_name} was deleted by a vacuum; use a later one")

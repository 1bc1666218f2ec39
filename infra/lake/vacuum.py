"""Deletion of the data files and log entries that only expired table versions need. It commits nothing."""

import logging
import re
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import batched, filterfalse, groupby

from deltalake.exceptions import DeltaError
from deltalake.fs import DeltaStorageHandler
from msgspec import Struct
from pyarrow.fs import FileSelector, FileType

from ...schemas.errors import ServiceUnavailableError
from ...schemas.settings.retention import DEFAULT_LAKE_HOURS
from .client import TABLES, Lake
from .retention import load_preexisting_paths, read_pinned_versions, read_used_versions, release_used_versions

_HOURS_PER_WEEK = 168
# A log checkpoint lists every file that was removed in the last week, and one is written every 100 commits. Together
# they outgrow the data, so only one per `_VERSIONS_PER_CHECKPOINT` outlives the readers that may have opened it.
_MAX_READER_HOURS = 24
_VERSIONS_PER_CHECKPOINT = 10_000
_LOG_ENTRY_PATTERN = re.compile(r"_delta_log/(\d{20})\.(json|crc|checkpoint\.parquet)")
_DELTA_FILE_PATTERN = re.compile(r"_delta_log/|(_change_data/)?part-\d+-[0-9a-f-]{36}-c\d+\.")
_CONCURRENT_DELETION_COUNT = 32
_DELETION_BATCH_SIZE = 1000

log = logging.getLogger(__name__)


class VacuumResult(Struct, frozen=True):
    """The number and total size of the files that were deleted from one table."""

    table_name: str
    file_count: int
    byte_count: int
    remaining_byte_count: int
    retained_versions: tuple[int, ...]  # versions that were retained regardless of their age


def vacuum_tables(
    lake: Lake,
    retention_hours: int = DEFAULT_LAKE_HOURS,
    keep_versions: Iterable[int] = (),
    dry_run: bool = False,
    is_automatic: bool = False,
) -> list[VacuumResult]:
    """Delete the files of all tables that no retained version needs.

    The versions of the last `retention_hours` are retained, and so are the versions of `problems` that are in
    `keep_versions` or that a checkpoint was trained on. Concurrent writes are safe for any `retention_hours`, but a
    reader of an expired version may fail.

    With `is_automatic`, the pinned and the used versions are retained too, and so are the files from release 0.1.0
    and any file that a user has put in a table's directory.
    """
    results = []
    try:
        for name in TABLES:
            vacuum = _TableVacuum(lake, name, is_automatic)
            versions = set[int]()
            if name == "problems":  # read after the slow listing, to include a pin that was added meanwhile
                versions = {*keep_versions, *_read_trained_versions(lake)}
                if is_automatic:
                    versions |= read_pinned_versions(lake) | read_used_versions(lake)
            results.append(vacuum.delete_expired_files(retention_hours, versions, dry_run))
            if name == "problems" and not (is_automatic or dry_run):
                release_used_versions(lake, vacuum.find_version_at_age(retention_hours))
    except (DeltaError, OSError) as error:
        raise ServiceUnavailableError(f"the vacuum of {lake.uri} failed and can be run again: {error}") from error
    return results


def _read_trained_versions(lake: Lake) -> set[int]:
    return {version for (version,) in lake.read_values("checkpoints", ["table_version"], "table_version IS NOT NULL")}


class _TableVacuum:
    """The vacuum of one table. It can delete only files of the listing that is taken at construction."""

    def __init__(self, lake: Lake, table_name: str, is_automatic: bool) -> None:
        self._table_name = table_name
        self._table = lake.open_table(table_name)
        self._storage = DeltaStorageHandler(self._table.table_uri)
        self._started_at = time.time()
        self._file_sizes: dict[str, int] = {}
        self._version_by_log_path: dict[str, int] = {}
        self._commit_times: dict[int, float] = {}
        for file in self._storage.get_file_info_selector(FileSelector("", recursive=True)):
            if file.type == FileType.File:
                self._file_sizes[path := file.path] = file.size
                if match := _LOG_ENTRY_PATTERN.fullmatch(path):
                    self._version_by_log_path[path] = version = int(match[1])
                    if match[2] == "json":
                        self._commit_times[version] = file.mtime_ns / 1e9
        self._checkpoints = sorted(
            version for path, version in self._version_by_log_path.items() if path.endswith(".parquet")
        )
        # An interrupted vacuum can leave commits that precede the first checkpoint, and those cannot be loaded.
        self._first_version = 0 if 0 in self._commit_times else min(self._checkpoints, default=0)
        self._protected_paths = set[str]()
        if is_automatic:
            self._protected_paths = load_preexisting_paths(lake, self._table, self._file_sizes.keys)
            self._protected_paths.update(filterfalse(_DELTA_FILE_PATTERN.match, self._file_sizes))

    def delete_expired_files(self, retention_hours: int, keep_versions: set[int], dry_run: bool) -> VacuumResult:
        self._table.update_incremental()
        retained_versions = {
            version for version in keep_versions if self._first_version <= version <= self._table.version()
        }
        if missing_versions := sorted(keep_versions - retained_versions):
            log.warning("Cannot retain versions %s, which are not in the log", missing_versions)
        # Uncommitted files and commits are kept for at least a week: a writer may be about to commit such a file, or
        # may still have to check an old commit for a conflict.
        safe_retention_hours = max(retention_hours, _HOURS_PER_WEEK)
        data_paths = self._find_expired_data_files(safe_retention_hours, retained_versions, include_uncommitted=True)
        if retention_hours < safe_retention_hours:
            data_paths |= self._find_expired_data_files(retention_hours, retained_versions, include_uncommitted=False)
        log_paths = self._find_expired_log_entries(safe_retention_hours, retained_versions)
        paths = [path for path in (*data_paths, *log_paths) if path not in self._protected_paths]
        if not dry_run:
            with ThreadPoolExecutor(_CONCURRENT_DELETION_COUNT) as executor:
                for batch in batched(paths, _DELETION_BATCH_SIZE, strict=False):
                    list(executor.map(self._delete_file, batch))
        byte_count = sum(self._file_sizes[path] for path in paths)
        remaining_byte_count = sum(self._file_sizes.values()) - byte_count
        return VacuumResult(
            self._table_name, len(paths), byte_count, remaining_byte_count, tuple(sorted(retained_versions))
        )

    def find_version_at_age(self, hours: int) -> int:
        """Return the version that was the newest `hours` ago, or the oldest version if all are more recent."""
        cutoff = self._started_at - hours * 3600
        recent_versions = (version for version, committed_at in self._commit_times.items() if committed_at > cutoff)
        return max(self._first_version, min(recent_versions, default=max(self._commit_times) + 1) - 1)

    def _delete_file(self, path: str) -> None:
        with suppress(FileNotFoundError):  # a concurrent vacuum has deleted it
            self._storage.delete_file(path)

    def _find_expired_data_files(self, hours: int, retained_versions: set[int], include_uncommitted: bool) -> set[str]:
        # After a week the Delta log drops a file's removal time, and deltalake uses its creation time instead. That
        # would delete files that the oldest retained version still needs, so that version is listed explicitly.
        paths = self._table.vacuum(
            hours,
            dry_run=True,
            enforce_retention_duration=False,
            full=include_uncommitted,
            keep_versions=sorted({*retained_versions, self.find_version_at_age(hours)}),
        )
        return self._file_sizes.keys() & paths  # deltalake also lists the files that an earlier vacuum deleted

    def _find_expired_log_entries(self, hours: int, retained_versions: set[int]) -> list[str]:
        """Return the log paths, oldest first, that neither `retained_versions` nor the last `hours` need.

        A version is loaded from the last log checkpoint at or before it, plus the later commits. Readers require
        contiguous commits, so only a prefix of those can expire. Checkpoints, which are large, can expire anywhere.
        """
        oldest_version = self.find_version_at_age(hours)
        required_checkpoints = set(map(self._find_checkpoint, {*retained_versions, oldest_version}))
        protected_log_paths = self._protected_paths & self._version_by_log_path.keys()
        first_commit = min(required_checkpoints.union(self._version_by_log_path[path] for path in protected_log_paths))
        for _, checkpoints in groupby(self._checkpoints, key=lambda version: version // _VERSIONS_PER_CHECKPOINT):
            if (last_checkpoint := max(checkpoints)) > oldest_version:
                required_checkpoints.add(last_checkpoint)
        first_open_checkpoint = self._find_checkpoint(self.find_version_at_age(_MAX_READER_HOURS))
        return sorted(
            path
            for path, version in self._version_by_log_path.items()
            if version < first_commit
            or (path.endswith(".parquet") and version < first_open_checkpoint and version not in required_checkpoints)
        )

    def _find_checkpoint(self, version: int) -> int:
        """Return the last log checkpoint at or before `version`, or 0 if there is none."""
        return max((checkpoint for checkpoint in self._checkpoints if checkpoint <= version), default=0)

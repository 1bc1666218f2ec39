"""The free space of the local file systems to which the lake and the embedded broker write."""

import errno
import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ..schemas.errors import DiskFullError
from ..schemas.settings import Settings

# Stopping before the last byte lets the broker shut down cleanly. A very small file system gets a smaller reserve.
_MIN_FREE_BYTES = 32_000_000
_MAX_RESERVED_FRACTION = 0.05
_MIN_FREE_INODE_COUNT = 64


def get_local_path(uri: str) -> Path | None:
    """Return the directory that `uri` names, or None if it is on an object store."""
    if "://" not in uri:
        return Path(uri).expanduser().absolute()
    return Path(unquote(urlsplit(uri).path)) if uri.startswith("file://") else None


def list_data_directories(settings: Settings) -> list[Path]:
    """Return the directories of the lake and the broker, except those that are not on this machine."""
    broker_directory = None if settings.kafka.hosts else settings.home_path / "kafka"
    return [path for path in (get_local_path(settings.lake_uri), broker_directory) if path is not None]


def get_free_bytes(path: Path) -> int | None:
    """Return the available space at `path`, or None if its file system does not report any."""
    statistics = _read_file_system_statistics(path)
    return statistics and statistics.f_bavail * statistics.f_frsize


def check_free_space(paths: Iterable[Path]) -> None:
    """Raise `DiskFullError` if the file system of one of `paths` has almost no free bytes or inodes."""
    for path in paths:
        if (statistics := _read_file_system_statistics(path)) is None:
            continue
        free_bytes, total_bytes = statistics.f_bavail * statistics.f_frsize, statistics.f_blocks * statistics.f_frsize
        if free_bytes < min(_MIN_FREE_BYTES, total_bytes * _MAX_RESERVED_FRACTION):
            raise DiskFullError(f"{path} has {free_bytes / 1e6:,.0f} MB free of {total_bytes / 1e6:,.0f} MB")
        if statistics.f_files and statistics.f_favail < _MIN_FREE_INODE_COUNT:  # some file systems have no limit
            raise DiskFullError(f"{path} has {statistics.f_favail} free inodes of {statistics.f_files:,}")


def is_disk_full_error(error: BaseException) -> bool:
    """Return whether `error` reports a full disk or an exceeded quota. deltalake passes on only the message."""
    return any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT))


def _read_file_system_statistics(path: Path) -> os.statvfs_result | None:
    """Return the statistics at `path`, or at its nearest ancestor if it does not exist yet."""
    for candidate in (path, *path.parents):
        try:
            statistics = os.statvfs(candidate)
        except FileNotFoundError:
            continue
        except OSError:
            break  # the writer reports an inaccessible path
        return statistics if statistics.f_blocks else None
    return None

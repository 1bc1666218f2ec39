"""Atomic creation of files and directories: a reader sees the complete result or none of it."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedRandom
from pathlib import Path


@contextmanager
def write_atomically(path: Path, temporary_path: Path | None = None) -> Iterator[BufferedRandom]:
    """Yield a temporary file, open to write and read, that replaces `path` unless the block raises an exception.

    By default the temporary file has a unique name, so concurrent writers are safe. A sole writer can pass a fixed
    `temporary_path` on the same file system, which overwrites the file that a killed writer left behind.
    """
    temporary_path = temporary_path or _generate_temporary_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with temporary_path.open("wb+") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    except BaseException:
        with suppress(OSError):
            temporary_path.unlink()
        raise


@contextmanager
def create_directory_atomically(path: Path, temporary_path: Path | None = None) -> Iterator[Path]:
    """Yield an empty temporary directory that is renamed to `path` unless the block raises an exception.

    `path` must be absent or empty. `temporary_path` has the same purpose as in `write_atomically`.
    """
    temporary_path = temporary_path or _generate_temporary_path(path)
    shutil.rmtree(temporary_path, ignore_errors=True)
    temporary_path.mkdir(parents=True)
    try:
        yield temporary_path
        temporary_path.rename(path)
    except BaseException:
        shutil.rmtree(temporary_path, ignore_errors=True)
        raise


def _generate_temporary_path(path: Path) -> Path:
    # The name does not include `path.name`, which may already have the maximum length.
    return path.with_name(f".{uuid.uuid4().hex}.tmp")

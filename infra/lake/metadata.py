"""Small files stored next to the tables, readable from every machine that shares the lake."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa
from deltalake.exceptions import DeltaError
from deltalake.fs import DeltaStorageHandler
from pyarrow.fs import FileSelector, FileType

from ...schemas.errors import ServiceUnavailableError
from .client import Lake


class MetadataDirectory:
    """The directory `LAKE/name`, on disk or in an object store. Calls block, and each write is atomic."""

    def __init__(self, lake: Lake, name: str) -> None:
        self._lake, self._name = lake, name

    def list_names(self) -> list[str]:
        with self._open_storage() as storage:
            entries = storage.get_file_info_selector(FileSelector(self._name, allow_not_found=True))
        return sorted(entry.base_name for entry in entries if entry.type == FileType.File)

    def read_file(self, name: str) -> bytes | None:
        """Return the content, or None if the file does not exist."""
        with (
            self._open_storage() as storage,
            suppress(FileNotFoundError),
            storage.open_input_file(f"{self._name}/{name}") as file,
        ):
            return file.read()
        return None

    def get_modification_time(self, name: str) -> float:
        """Return the Unix time of the file's last write, by the clock of the storage system."""
        with self._open_storage() as storage:
            return storage.get_file_info([f"{self._name}/{name}"])[0].mtime_ns / 1e9

    def write_file(self, name: str, content: bytes) -> None:
        with self._open_storage() as storage:
            # Without buffering, pyarrow passes on an Arrow buffer, and deltalake accepts only bytes.
            stream = storage.open_output_stream(f"{self._name}/{name}")
            with pa.output_stream(stream, buffer_size=len(content) + 1) as file:
                file.write(content)

    def delete_file(self, name: str) -> None:
        with self._open_storage() as storage, suppress(FileNotFoundError):
            storage.delete_file(f"{self._name}/{name}")

    @contextmanager
    def _open_storage(self) -> Iterator[DeltaStorageHandler]:
        try:
            yield DeltaStorageHandler(self._lake.uri)
        except (DeltaError, OSError) as error:
            raise ServiceUnavailableError(f"cannot access {self._lake.get_table_uri(self._name)}: {error}") from error

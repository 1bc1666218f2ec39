"""The size of the lake, and a day's samples of the sizes of the lake and Kafka, from which growth is computed."""

import time
from enum import StrEnum
from typing import NamedTuple

import msgspec
from deltalake.fs import DeltaStorageHandler
from pyarrow.fs import FileSelector, FileType

from .client import TABLES, Lake
from .metadata import MetadataDirectory

_HISTORY_S = 86_400
_MAX_LISTED_VERSION_COUNT = 5000  # of each table; a version adds two files
_SINK_TABLES = ("problems", "rejects")  # every commit of the sink adds a version to at least one


class Store(StrEnum):
    LAKE = "lake"
    KAFKA = "kafka"


class SizeSample(NamedTuple):
    timestamp: float
    byte_count: int


class DiskHistory:
    """The samples of one store, oldest first, in `LAKE/disk_usage/`. Concurrent writers can lose a sample."""

    def __init__(self, lake: Lake, store: Store) -> None:
        self._directory, self._file_name = MetadataDirectory(lake, "disk_usage"), f"{store}.json"

    def read_samples(self) -> list[SizeSample]:
        try:
            return msgspec.json.decode(self._directory.read_file(self._file_name) or b"[]", type=list[SizeSample])
        except msgspec.DecodeError:
            return []

    def add_sample(self, byte_count: int) -> None:
        """Append a sample with the current time, and drop those that are older than a day."""
        now = time.time()
        samples = [sample for sample in self.read_samples() if now - _HISTORY_S <= sample.timestamp < now]
        self._directory.write_file(self._file_name, msgspec.json.encode([*samples, (now, byte_count)]))


def measure_small_lake(lake: Lake) -> int | None:
    """Return the total size of the tables' files, or None if they are too many to list within about a second."""
    if any(lake.get_version(name) > _MAX_LISTED_VERSION_COUNT for name in _SINK_TABLES):
        return None
    with lake.translate_errors():
        storage = DeltaStorageHandler(lake.uri)
        selectors = (FileSelector(name, allow_not_found=True, recursive=True) for name in TABLES)
        files = (file for selector in selectors for file in storage.get_file_info_selector(selector))
        return sum(file.size for file in files if file.type == FileType.File)

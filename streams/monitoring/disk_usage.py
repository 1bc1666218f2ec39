"""The disk use, free space and growth of the lake and of Kafka."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from ...infra.disk import get_free_bytes, get_local_path
from ...infra.kafka.cluster import Cluster
from ...infra.kafka.log_sizes import fetch_log_sizes
from ...infra.lake import Lake
from ...infra.lake.disk_history import DiskHistory, SizeSample, Store, measure_small_lake
from ...schemas.settings import Settings

_MIN_GROWTH_WINDOW_S = 5


class DiskUsage(Struct, frozen=True):
    """The state of one store. A value that cannot be measured is None."""

    location: str
    used_bytes: int | None
    free_bytes: int | None
    age_s: float | None  # of `used_bytes`
    growth_bytes_per_hour: float | None
    growth_window_s: float | None


def measure_lake_usage(lake: Lake) -> DiskUsage:
    """Return the lake's usage. The size of a large lake is the one that the last vacuum recorded."""
    path, samples = get_local_path(lake.uri), DiskHistory(lake, Store.LAKE).read_samples()
    return build_disk_usage(lake.uri, measure_small_lake(lake), path and get_free_bytes(path), samples)


def measure_kafka_usage(lake: Lake, settings: Settings, cluster: Cluster | None) -> DiskUsage:
    """Return the usage of the local broker's directory, or else of the factory's topics on `cluster`."""
    samples = DiskHistory(lake, Store.KAFKA).read_samples()
    if settings.kafka.hosts is None:
        directory = settings.home_path / "kafka"
        return build_disk_usage(str(directory), _measure_directory(directory), get_free_bytes(directory), samples)
    if sizes := cluster and fetch_log_sizes(cluster):
        return build_disk_usage(settings.kafka.hosts, sizes.total_bytes, sizes.free_bytes, samples)
    return build_disk_usage(settings.kafka.hosts, None, None, samples)


def build_disk_usage(
    location: str, used_bytes: int | None, free_bytes: int | None, samples: Sequence[SizeSample]
) -> DiskUsage:
    """Compute the growth since the oldest of `samples`. If `used_bytes` is None, the newest sample replaces it."""
    now = time.time()
    if used_bytes is not None:
        samples = [*samples, SizeSample(now, used_bytes)]
    if not samples:
        return DiskUsage(location, None, free_bytes, None, None, None)
    oldest, newest = samples[0], samples[-1]
    age_s, window_s = max(0.0, now - newest.timestamp), newest.timestamp - oldest.timestamp
    if window_s < _MIN_GROWTH_WINDOW_S:
        return DiskUsage(location, newest.byte_count, free_bytes, age_s, None, None)
    growth = (newest.byte_count - oldest.byte_count) / window_s * 3600
    return DiskUsage(location, newest.byte_count, free_bytes, age_s, growth, window_s)


def _measure_directory(directory: Path) -> int:
    """Return the allocated bytes. Kafka's index files are sparse, so their lengths would overstate the use."""
    byte_count = 0
    for parent, _, file_names in directory.walk():
        for name in file_names:
            with suppress(FileNotFoundError):  # the broker has just deleted it
                byte_count += (parent / name).lstat().st_blocks * 512
    return byte_count

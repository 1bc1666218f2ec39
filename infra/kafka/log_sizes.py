"""The sizes of a factory's partitions, as the brokers report them or as estimated from a sample of records."""

from collections.abc import Sequence
from typing import NamedTuple

from ...schemas.topics import Topic
from .cluster import Backlog, Cluster

_SAMPLED_RECORD_COUNT = 50


class LogSizes(NamedTuple):
    bytes_by_partition: dict[tuple[str, int], int]  # of the largest replica, by topic name and partition
    total_bytes: int  # of all replicas
    free_bytes: int | None  # of the fullest log directory


def fetch_log_sizes(cluster: Cluster) -> LogSizes | None:
    """Return the sizes, or None if the cluster does not report them, as managed services and narrow ACLs do not."""
    directories = cluster.describe_log_directories()
    topic_names = set(map(cluster.get_topic_name, Topic))
    replica_sizes = sorted(
        ((topic["name"], partition["partition_index"]), partition["partition_size"])
        for directory in directories
        for topic in directory["topics"]
        if topic["name"] in topic_names
        for partition in topic["partitions"]
    )
    if not replica_sizes:
        return None
    free_sizes = [directory["usable_bytes"] for directory in directories if directory.get("usable_bytes", -1) >= 0]
    return LogSizes(dict(replica_sizes), sum(size for _, size in replica_sizes), min(free_sizes, default=None))


def estimate_topic_bytes(cluster: Cluster, offset_ranges: Sequence[Backlog]) -> int:
    """Estimate the size of `offset_ranges`, which are of one topic, from the newest records of the longest range."""
    _, topic, partition, start, end = max(offset_ranges, key=lambda offset_range: offset_range.lag)
    records = cluster.read_records([(topic, partition, max(start, end - _SAMPLED_RECORD_COUNT), end)])
    sizes = [len(record.value or b"") for record in records]
    return sum(sizes) * sum(offset_range.lag for offset_range in offset_ranges) // max(1, len(sizes))

"""Polls Kafka for the lag, commit rate and oldest event of each partition."""

import time
from collections import deque
from collections.abc import Sequence

from ...infra.kafka.cluster import Backlog, Cluster
from ...schemas.settings import Settings
from ...schemas.topics import Topic
from ..pending_events import DEAD_LETTER_GROUP_TOPICS
from ..topology import INPUT_TOPICS, STAGES_BY_NAME
from .health import HealthReader
from .status import FactoryStatus, PartitionLag, assess_status

_RATE_WINDOW_S = 30

type PartitionKey = tuple[Topic, int]
type RecordKey = tuple[Topic, int, int]  # topic, partition and offset


class LagMonitor:
    """Computes rates from the polls of the last `_RATE_WINDOW_S`, so reuse one instance. It is not thread-safe."""

    def __init__(self, cluster: Cluster, settings: Settings, exited_worker_id: str | None = None) -> None:
        """`exited_worker_id` is not counted. A restarted broker lists the workers that could not leave their groups."""
        self._exited_worker_id = exited_worker_id
        self._cluster = cluster
        self._settings = settings
        self._health = HealthReader(cluster)
        self._offset_history: deque[tuple[float, dict[PartitionKey, int]]] = deque()
        self._oldest_timestamps: dict[RecordKey, float] = {}  # of each partition's first uncommitted record

    def read_status(self) -> FactoryStatus:
        """Poll Kafka, and return the status of the factory. Blocks."""
        *backlogs, dead_letter_backlog = self._cluster.fetch_backlog(INPUT_TOPICS | DEAD_LETTER_GROUP_TOPICS)
        now, rates = time.time(), self._update_rates(backlogs)
        # Fetch the members second: only `fetch_backlog` detects that a group's coordinator has moved.
        worker_ids_by_stage = {
            stage: [worker_id for worker_id in worker_ids if worker_id != self._exited_worker_id]
            for stage, worker_ids in self._cluster.fetch_group_members(STAGES_BY_NAME).items()
        }
        self._oldest_timestamps = self._read_oldest_timestamps(backlogs)
        partitions_by_stage: dict[str, list[PartitionLag]] = {stage: [] for stage in INPUT_TOPICS}
        for backlog in backlogs:
            timestamp = self._oldest_timestamps.get((backlog.topic, backlog.partition, backlog.start))
            age_s = None if timestamp is None else max(0.0, now - timestamp)
            rate = rates.get((backlog.topic, backlog.partition))
            partitions_by_stage[backlog.stage].append(_build_partition_lag(backlog, age_s, rate))
        server_failures = self._health.read_failures(set[str]().union(*worker_ids_by_stage.values()))
        return assess_status(
            partitions_by_stage, worker_ids_by_stage, dead_letter_backlog.lag, self._settings, now, server_failures
        )

    def _update_rates(self, backlogs: Sequence[Backlog]) -> dict[PartitionKey, float]:
        """Record the committed offsets, and return each partition's commit rate. The first call returns no rates."""
        now, offsets = time.monotonic(), {(backlog.topic, backlog.partition): backlog.start for backlog in backlogs}
        while len(self._offset_history) > 1 and self._offset_history[1][0] < now - _RATE_WINDOW_S:
            self._offset_history.popleft()
        self._offset_history.append((now, offsets))
        window_start, earlier_offsets = self._offset_history[0]
        if now == window_start:
            return {}
        return {key: max(0, offset - earlier_offsets[key]) / (now - window_start) for key, offset in offsets.items()}

    def _read_oldest_timestamps(self, backlogs: Sequence[Backlog]) -> dict[RecordKey, float]:
        """Return the timestamp of each backlog's first record. Read only the records that the last poll did not."""
        keys = {(backlog.topic, backlog.partition, backlog.start) for backlog in backlogs if backlog.lag}
        timestamps = {key: self._oldest_timestamps[key] for key in keys & self._oldest_timestamps.keys()}
        topics_by_name = {self._cluster.get_topic_name(topic): topic for topic in Topic}
        offset_ranges = [
            (topic, partition, offset, offset + 1) for topic, partition, offset in keys - timestamps.keys()
        ]
        for record in self._cluster.read_records(offset_ranges):
            timestamps[topics_by_name[record.topic], record.partition, record.offset] = record.timestamp / 1000
        return timestamps


def _build_partition_lag(backlog: Backlog, age_s: float | None, rate: float | None) -> PartitionLag:
    return PartitionLag(
        topic=backlog.topic,
        partition=backlog.partition,
        committed=backlog.start,
        end=backlog.end,
        lag=backlog.lag,
        oldest_s=age_s,
        rate=rate,
        drain_s=backlog.lag / rate if rate and backlog.lag else None,
    )

"""A blocking kafka-python client for topic administration, offsets, and reads and writes outside the stages."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, OffsetAndMetadata, OffsetSpec, TopicPartition
from kafka.errors import KafkaError, UnknownBrokerIdError, for_code

from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.settings import Settings
from ...schemas.settings.pipeline import KafkaSettings
from ...schemas.topics import Topic
from ..disk import check_free_space
from .record_io import MAX_RECORD_BYTES, read_offset_ranges, write_values
from .security import build_security_options
from .topic_creation import build_topic_request, submit_topic_requests

RETRY_TIMEOUT_S = 120
_PROCESSED_RETENTION_MS = 3_600_000


class Backlog(NamedTuple):
    """The range of offsets on one partition that a stage has not committed."""

    stage: str
    topic: Topic
    partition: int
    start: int  # the first uncommitted offset
    end: int  # the offset of the next record to be written

    @property
    def lag(self) -> int:
        return self.end - self.start


class Cluster:
    """A connection to the Kafka cluster at `hosts`, a comma-separated list of `HOST:PORT`.

    `security_options` holds the TLS and SASL keyword arguments for an aiokafka client. If one of a local broker's
    `data_directories` is full, a call that waits for the broker raises `DiskFullError`.
    """

    def __init__(self, hosts: str, settings: KafkaSettings, data_directories: Sequence[Path] = ()) -> None:
        self._data_directories = data_directories
        self.hosts = [host.strip() for host in hosts.split(",")]
        self.settings = settings
        self._blocking_security_options, self.security_options = build_security_options(settings)
        self._partition_counts: dict[Topic, int] = {}
        self._lock = threading.RLock()
        self._is_closed = False
        try:
            self._admin = KafkaAdminClient(bootstrap_timeout_ms=15_000, **self._client_options)
        except (KafkaError, ValueError, OSError) as error:
            advice = "check --kafka and the [kafka] settings"
            if settings.tls or settings.sasl_mechanism:
                advice += ", the credentials and the certificate, since an authentication failure gives the same error"
            raise UserError(f"cannot reach Kafka at {hosts} ({error}); {advice}") from error

    @property
    def _client_options(self) -> dict[str, Any]:
        return {"bootstrap_servers": self.hosts, "reconnect_backoff_max_ms": 1000, **self._blocking_security_options}

    def close(self) -> None:
        self._is_closed = True
        self._admin.close()

    def get_topic_name(self, topic: Topic) -> str:
        return self.settings.prefix + topic

    def get_group_id(self, stage: str) -> str:
        return f"{self.settings.prefix}funicular.{stage}"

    def create_topics(self, validate_only: bool = False) -> int:
        """Create the missing topics and return their count. With `validate_only`, the cluster only validates them."""
        existing_names = self._call_with_retries(self._admin.list_topics)
        requests = {
            name: build_topic_request(topic, self.settings, MAX_RECORD_BYTES)
            for topic in Topic
            if (name := self.get_topic_name(topic)) not in existing_names
        }
        options = {"validate_only": validate_only, "raise_errors": False}
        submit_topic_requests(requests, partial(self._call_with_retries, self._admin.create_topics, **options))
        return len(requests)

    def get_partitions(self, topic: Topic) -> list[TopicPartition]:
        if not self._partition_counts:
            self._partition_counts = self._call_with_retries(self._count_partitions)
        return [TopicPartition(self.get_topic_name(topic), index) for index in range(self._partition_counts[topic])]

    def _count_partitions(self) -> dict[Topic, int]:
        counts_by_name = {}
        for description in self._admin.describe_topics([self.get_topic_name(topic) for topic in Topic]):
            if description["error_code"]:
                raise for_code(description["error_code"])(description["name"])
            counts_by_name[description["name"]] = len(description["partitions"])
        return {topic: counts_by_name[self.get_topic_name(topic)] for topic in Topic}

    def fetch_offsets(self, partitions: Iterable[TopicPartition], position: int) -> dict[TopicPartition, int]:
        """Return each partition's offset at `position`, which is an `OffsetSpec` or a timestamp in milliseconds.

        The offset is -1 if the partition has no record at or after the timestamp.
        """
        results = self._call_with_retries(self._admin.list_partition_offsets, dict.fromkeys(partitions, position))
        return {partition: result.offset for partition, result in results.items()}

    def fetch_backlog(self, topics_by_stage: Mapping[str, Sequence[Topic]]) -> list[Backlog]:
        """Return each stage's uncommitted offsets on every partition of its topics."""
        inputs = [
            (stage, topic, partition)
            for stage, topics in topics_by_stage.items()
            for topic in topics
            for partition in self.get_partitions(topic)
        ]
        partitions_by_group = {
            self.get_group_id(stage): [partition for input_stage, _, partition in inputs if input_stage == stage]
            for stage in topics_by_stage
        }
        # Fetch commits before end offsets. An event that moves to the next topic between the two calls is then
        # counted twice instead of being missed.
        commits = self._call_with_retries(self._admin.list_group_offsets, partitions_by_group)
        start_offsets = {
            partition: commits[self.get_group_id(stage)][partition].offset for stage, _, partition in inputs
        }
        if uncommitted_partitions := [partition for partition, offset in start_offsets.items() if offset < 0]:
            start_offsets |= self.fetch_offsets(uncommitted_partitions, OffsetSpec.EARLIEST)
        end_offsets = self.fetch_offsets(start_offsets, OffsetSpec.LATEST)
        return [
            Backlog(stage, topic, partition.partition, start_offsets[partition], end_offsets[partition])
            for stage, topic, partition in inputs
        ]

    def fetch_group_members(self, stages: Iterable[str]) -> dict[str, list[str]]:
        """Return the client IDs of each stage's workers, including standby workers."""
        group_ids = {stage: self.get_group_id(stage) for stage in stages}
        groups = self._call_with_retries(self._admin.describe_groups, list(group_ids.values()))
        return {
            stage: [member["client_id"] for member in groups[group_id]["members"]]
            for stage, group_id in group_ids.items()
        }

    def skip_backlog(self, backlog: Backlog) -> None:
        """Commit `backlog.end` for a consumer group that has no members."""
        group_id = self.get_group_id(backlog.stage)
        offsets = {self._get_partition(backlog.topic, backlog.partition): OffsetAndMetadata(backlog.end)}
        for error in self._call_with_retries(self._admin.alter_group_offsets, group_id, offsets).values():
            if error.errno:
                raise ServiceUnavailableError(f"Kafka rejected the offset commit of {group_id}: {error.__name__}")

    def delete_processed_records(
        self, backlogs: Iterable[Backlog], retention_ms: int = _PROCESSED_RETENTION_MS
    ) -> None:
        """Delete the records that precede each backlog and are older than `retention_ms`."""
        committed_offsets = {
            self._get_partition(backlog.topic, backlog.partition): backlog.start
            for backlog in backlogs
            if backlog.start
        }
        if committed_offsets:
            recent_offsets = self.fetch_offsets(committed_offsets, int(time.time() * 1000) - retention_ms)
            retained_offsets = {
                partition: offset if recent_offsets[partition] < 0 else min(offset, recent_offsets[partition])
                for partition, offset in committed_offsets.items()
            }
            self.delete_records(retained_offsets)

    def delete_records(self, retained_offsets: Mapping[TopicPartition, int]) -> None:
        """Delete the records that precede each of `retained_offsets`."""
        if retained_offsets:
            self._call_with_retries(self._admin.delete_records, retained_offsets)

    def describe_log_directories(self) -> list[dict[str, Any]]:
        """Return the log directories of all brokers, or an empty list if the cluster refuses the request."""
        partitions = {self.get_topic_name(topic): [p.partition for p in self.get_partitions(topic)] for topic in Topic}
        try:
            with self._lock:
                return [entry for broker in self._admin.describe_log_dirs(partitions) for entry in broker["log_dirs"]]
        except KafkaError:
            return []

    def read_records(self, offset_ranges: Iterable[tuple[Topic, int, int, int]]) -> Iterator[Any]:
        """Yield the records in each `(topic, partition, start, end)`, without changing any committed offset."""
        ranges = {
            self._get_partition(topic, index): range(start, end)
            for topic, index, start, end in offset_ranges
            if start < end
        }
        with self._translate_errors():
            yield from read_offset_ranges(self._client_options, ranges, RETRY_TIMEOUT_S, self._check_abort)

    def write_records(self, topic: Topic, values: Iterable[bytes]) -> None:
        """Write `values` to `topic`, and return once the cluster has acknowledged all of them."""
        with self._translate_errors():
            write_values(self._client_options, self.get_topic_name(topic), values, self._check_abort)

    def _get_partition(self, topic: Topic, index: int) -> TopicPartition:
        return TopicPartition(self.get_topic_name(topic), index)

    def _check_abort(self) -> None:
        """Raise an error if the disk is full or this client is closed, since a waiting thread blocks the exit."""
        check_free_space(self._data_directories)
        if self._is_closed:
            raise ServiceUnavailableError(f"the connection to Kafka at {','.join(self.hosts)} is closed")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except KafkaError as error:
            check_free_space(self._data_directories)
            raise ServiceUnavailableError(f"Kafka at {','.join(self.hosts)} failed: {error}") from error

    def _call_with_retries[T](self, function: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """Call `function`, retrying transient errors, such as those of a leader election, for `RETRY_TIMEOUT_S`."""
        deadline = time.monotonic() + RETRY_TIMEOUT_S
        with self._lock, self._translate_errors():
            while True:
                self._check_abort()  # a call to a failed broker can block for 30 s
                try:
                    return function(*arguments, **options)
                except KafkaError as error:
                    # UnknownBrokerIdError means that a failed broker has been removed from the metadata.
                    is_transient = error.retriable or isinstance(error, UnknownBrokerIdError)
                    if not is_transient or time.monotonic() > deadline:
                        raise
                # kafka-python would keep using a group's failed coordinator, and has no public way to clear that cache.
                self._admin._manager.cluster._coordinators.clear()
                time.sleep(0.1)


@contextmanager
def connect_cluster(settings: Settings) -> Iterator[Cluster]:
    """Connect to `settings.kafka.hosts`, or by default to the home's embedded broker, and create missing topics."""
    with ExitStack() as stack:
        hosts, data_directories = settings.kafka.hosts, []
        if hosts is None:
            from .broker import LocalBroker

            broker = stack.enter_context(LocalBroker(settings.home_path))
            hosts, data_directories = broker.address, [broker.directory]
        cluster = stack.enter_context(closing(Cluster(hosts, settings.kafka, data_directories)))
        cluster.create_topics()
        yield cluster

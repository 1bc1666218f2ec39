"""The worker's Kafka producer. Faust's producer is not used: it is not idempotent, and only logs a failed delivery."""

import asyncio
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple, Self

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaTimeoutError
from aiokafka.structs import RecordMetadata

from ...infra.kafka.cluster import Cluster
from ...infra.kafka.record_io import MAX_RECORD_BYTES
from ...schemas.errors import ServiceUnavailableError
from ...schemas.events import (
    MAX_EVENT_BYTES,
    AttemptedEvent,
    Candidate,
    DeadLetter,
    Event,
    InvalidEventError,
    RewriteRequest,
    encode_event,
)
from ...schemas.outcomes import Usage
from ...schemas.topics import Topic
from ..dead_letters import build_usage_reject, compress_large_payload
from .byte_semaphore import ByteSemaphore

# A Kafka request costs as much CPU as a dozen records. aiokafka's linger timer runs separately for each partition, so
# it makes a request for nearly every record of a steady stream.
_MIN_FLUSH_INTERVAL_S = 0.04
# Each flush also causes a fetch in every stage, so a busy worker accepts more latency for fewer flushes.
_MAX_FLUSH_INTERVAL_S = 0.2
_RECORDS_PER_S_AT_MAX_INTERVAL = 1000
_STOP_TIMEOUT_S = 5
_MAX_ERROR_LENGTH = 2000
_MAX_QUEUED_BYTES = 16 << 20  # of the records that the broker has not acknowledged

type Outputs = Sequence[tuple[Topic, Event]]


class OutputRecord(NamedTuple):
    topic: Topic
    value: bytes
    key: bytes | None
    partition: int  # taken modulo the topic's partition count


@dataclass
class RecordBatch:
    """The records of one flush."""

    records: list[OutputRecord] = field(default_factory=list)
    byte_count: int = 0
    offsets: list[int] = field(default_factory=list)  # of `records`, once they are delivered
    flushed: asyncio.Event = field(default_factory=asyncio.Event)
    error: Exception | None = None

    async def wait_for_delivery(self) -> None:
        await self.flushed.wait()
        if self.error:
            raise ServiceUnavailableError(f"sending an event to Kafka failed: {self.error}") from self.error


class BatchingProducer:
    """Collects the records of all stages, and sends them in periodic flushes."""

    def __init__(self, cluster: Cluster) -> None:
        self._topic_names = {topic: cluster.get_topic_name(topic) for topic in Topic}
        self._partition_counts = {topic: len(cluster.get_partitions(topic)) for topic in Topic}
        self._producer = AIOKafkaProducer(
            bootstrap_servers=cluster.hosts,  # pyright: ignore[reportArgumentType]
            enable_idempotence=True,  # also makes it retry for as long as the broker is unavailable
            max_batch_size=1 << 19,
            max_request_size=MAX_RECORD_BYTES,
            **cluster.security_options,
        )
        self._queued_bytes = ByteSemaphore(_MAX_QUEUED_BYTES)
        self._append_lock = asyncio.Lock()
        self._open_batch: RecordBatch | None = None
        self._flushed_at = 0.0
        self._flush_interval_s = _MIN_FLUSH_INTERVAL_S
        self._flush_tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        await self._producer.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        # The input of a record that is still undelivered after the timeout was never acknowledged, so it is replayed.
        await asyncio.wait([asyncio.create_task(self._flush_and_stop())], timeout=_STOP_TIMEOUT_S)

    async def _flush_and_stop(self) -> None:
        await asyncio.gather(*self._flush_tasks)
        await self._producer.stop()

    async def send_events(self, outputs: Outputs) -> None:
        """Return once the broker has all `outputs`. If one is too large, send none and raise `InvalidEventError`."""
        await self.send_records(build_records(outputs))

    async def send_records(self, records: Sequence[OutputRecord]) -> list[int]:
        """Return the offsets of `records`, once the broker has them all."""
        if not records:
            return []
        batch = await self.enqueue_records(records)
        end_index = len(batch.records)
        await batch.wait_for_delivery()
        return batch.offsets[end_index - len(records) : end_index]

    async def enqueue_records(self, records: Sequence[OutputRecord]) -> RecordBatch:
        """Wait until the queue has capacity, append `records` to the next flush, and return its batch."""
        byte_count = sum(len(record.value) for record in records)
        await self._queued_bytes.acquire_bytes(byte_count)
        if self._open_batch is None:
            self._open_batch = RecordBatch()
            self._flush_tasks.add(task := asyncio.create_task(self._flush_batch(self._open_batch)))
            task.add_done_callback(self._flush_tasks.discard)
        self._open_batch.records += records
        self._open_batch.byte_count += byte_count
        return self._open_batch

    def select_partition(self, topic: Topic, number: int) -> int:
        """Return the partition of `topic` that receives a record whose `partition` is `number`."""
        return 0 if topic.has_single_partition else number % self._partition_counts[topic]

    async def _flush_batch(self, batch: RecordBatch) -> None:
        loop = asyncio.get_running_loop()
        await asyncio.sleep(self._flushed_at + self._flush_interval_s - loop.time())
        try:
            # aiokafka keeps one open batch per partition, and concurrent callers of `send` can starve while it is full.
            async with self._append_lock:
                self._flush_interval_s = compute_flush_interval(len(batch.records), loop.time() - self._flushed_at)
                self._open_batch, self._flushed_at = None, loop.time()
                deliveries = [await self._append_record(record) for record in batch.records]
            batch.offsets = [(await delivery).offset for delivery in deliveries]
        except Exception as error:  # every error must reach the callers that wait for this batch
            batch.error = error
        self._queued_bytes.release_bytes(batch.byte_count)
        batch.flushed.set()

    async def _append_record(self, record: OutputRecord) -> asyncio.Future[RecordMetadata]:
        """Pass `record` to aiokafka, however long that takes. `BacklogPoller` stops the worker if Kafka is down."""
        topic_name, partition = self._topic_names[record.topic], self.select_partition(record.topic, record.partition)
        while True:
            with suppress(KafkaTimeoutError):  # the partition's batch stayed full, and `record` was not appended
                return await self._producer.send(topic_name, record.value, record.key, partition)

    async def send_dead_letter(
        self,
        stage: str,
        topic: Topic,
        partition: int,
        offset: int,
        payload: bytes,
        error: str,
        usage: tuple[Usage, ...] = (),
    ) -> None:
        """Write a `payload` that `stage` cannot process to the `dead` topic, and send its `usage` to the sink."""
        dead_letter = DeadLetter(
            stage=stage,
            topic=topic,
            partition=partition,
            offset=offset,
            error=error.encode(errors="replace").decode()[:_MAX_ERROR_LENGTH],
            payload=payload,
            at=datetime.now(UTC),
            usage=usage,
        )
        outputs: list[tuple[Topic, Event]] = [(Topic.DEAD, compress_large_payload(dead_letter))]
        if usage:
            outputs.append((Topic.REJECTED, build_usage_reject(dead_letter)))
        await self.send_events(outputs)


def build_records(outputs: Outputs) -> list[OutputRecord]:
    """Encode `outputs`, or raise `InvalidEventError` if one is too large."""
    records = []
    for topic, event in outputs:
        value, key = encode_event(event), _get_partition_key(event)
        if len(value) > MAX_EVENT_BYTES and topic != Topic.DEAD:
            raise InvalidEventError(f"the output event is {len(value):,} bytes; the limit is {MAX_EVENT_BYTES:,}")
        records.append(OutputRecord(topic, value, key, 0 if topic.has_single_partition else zlib.crc32(key or value)))
    return records


def compute_flush_interval(record_count: int, elapsed_s: float) -> float:
    """Return the seconds until the next flush, given that the last collected `record_count` records in `elapsed_s`."""
    load = record_count / max(elapsed_s, _MIN_FLUSH_INTERVAL_S) / _RECORDS_PER_S_AT_MAX_INTERVAL
    return max(_MIN_FLUSH_INTERVAL_S, _MAX_FLUSH_INTERVAL_S * min(1, load))


def _get_partition_key(event: Event) -> bytes | None:
    """Return a key that sends every copy of `event` to one partition, whose worker has its cached completions."""
    match event:
        case RewriteRequest():
            return event.id.encode()
        case Candidate():
            return event.problem.id.encode()
        case AttemptedEvent():
            return event.candidate.problem.id.encode()
    return None

"""Random access to the records of one topic, by partition and offset."""

import asyncio
from typing import Self

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError, OffsetOutOfRangeError

from ...infra.kafka.cluster import RETRY_TIMEOUT_S, Cluster
from ...schemas.errors import ServiceUnavailableError
from ...schemas.topics import Topic
from .record_cache import RecordCache

_MAX_CACHE_BYTES = {Topic.REPLIES: 16 << 20, Topic.TEXTS: 64 << 20}
_READ_AHEAD_FRACTION = 0.25  # of the cache, for all partitions together
_MIN_FETCH_BYTES = 1 << 20
_FETCH_TIMEOUT_MS = 2000
_RETRY_INTERVAL_S = 0.5
_STOP_TIMEOUT_S = 3


class RecordReader:
    """Reads through `cache`. A miss also caches the records that follow, since they are usually read next."""

    def __init__(self, cluster: Cluster, topic: Topic) -> None:
        max_cache_bytes = _MAX_CACHE_BYTES[topic]
        self.cache = RecordCache(max_cache_bytes)
        partitions = cluster.get_partitions(topic)
        max_fetch_bytes = max(_MIN_FETCH_BYTES, int(max_cache_bytes * _READ_AHEAD_FRACTION / len(partitions)))
        self._fetchers = [
            _PartitionFetcher(cluster, TopicPartition(*partition), max_fetch_bytes) for partition in partitions
        ]

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(fetcher.stop_consumer() for fetcher in self._fetchers))

    async def read_value(self, partition: int, offset: int, key: bytes) -> bytes | None:
        """Return the value of the record with `key` at `offset`, or None if Kafka no longer has it."""
        if (value := self.cache.get_value(key)) is not None:
            return value
        if offset < 0 or not 0 <= partition < len(self._fetchers):
            return None
        fetcher = self._fetchers[partition]
        async with fetcher.lock:
            if self.cache.get_value(key) is None:
                for record in await fetcher.fetch_with_retries(offset):
                    if record.key and record.value:
                        self.cache.set_value(record.key, record.value)
            return self.cache.get_value(key)


class _PartitionFetcher:
    """One partition's consumer, which the first fetch starts. Hold `lock` during a fetch."""

    def __init__(self, cluster: Cluster, partition: TopicPartition, max_fetch_bytes: int) -> None:
        self.lock = asyncio.Lock()
        self._cluster = cluster
        self._partition = partition
        self._max_fetch_bytes = max_fetch_bytes
        self._consumer: AIOKafkaConsumer | None = None

    async def fetch_with_retries(self, offset: int) -> list[ConsumerRecord]:
        """Return one fetch response from `offset`, which is empty only if the partition does not have `offset`."""
        try:
            async with asyncio.timeout(RETRY_TIMEOUT_S):
                while True:
                    try:
                        return await self._fetch_records(offset)
                    except OffsetOutOfRangeError:
                        return []
                    except KafkaError:
                        await self.stop_consumer()
                        await asyncio.sleep(_RETRY_INTERVAL_S)
        except TimeoutError as error:
            topic_name, number = self._partition
            message = f"Kafka did not return offset {offset} of {topic_name}[{number}] within {RETRY_TIMEOUT_S} s"
            raise ServiceUnavailableError(message) from error

    async def stop_consumer(self) -> None:
        consumer, self._consumer = self._consumer, None
        if consumer is not None:
            await asyncio.wait([asyncio.create_task(consumer.stop())], timeout=_STOP_TIMEOUT_S)

    async def _fetch_records(self, offset: int) -> list[ConsumerRecord]:
        partition, consumer = self._partition, self._consumer or await self._start_consumer()
        consumer.seek(partition, offset)
        consumer.resume(partition)
        try:
            while not (records := await consumer.getmany(timeout_ms=_FETCH_TIMEOUT_MS)):
                if (await consumer.end_offsets([partition]))[partition] <= offset:
                    return []
            return records[partition]
        finally:
            consumer.pause(partition)

    async def _start_consumer(self) -> AIOKafkaConsumer:
        consumer = AIOKafkaConsumer(
            bootstrap_servers=self._cluster.hosts,  # pyright: ignore[reportArgumentType]
            auto_offset_reset="none",
            fetch_max_wait_ms=100,
            max_partition_fetch_bytes=self._max_fetch_bytes,
            **self._cluster.security_options,
        )
        try:
            await consumer.start()
        except BaseException:
            await consumer.stop()
            raise
        consumer.assign([self._partition])
        self._consumer = consumer
        return consumer

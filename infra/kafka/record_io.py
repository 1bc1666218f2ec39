"""Blocking reads and writes of records, each on its own kafka-python client.

While they wait for the broker, they call `check_abort`, which raises an error to end the wait.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaTimeoutError

from ...schemas.errors import ServiceUnavailableError

MAX_RECORD_BYTES = 8 << 20  # the limit of managed Kafka services
_MAX_PENDING_WRITES = 10_000
_FLUSH_TIMEOUT_S = 1


def read_offset_ranges(
    client_options: Mapping[str, Any],
    offset_ranges: Mapping[TopicPartition, range],
    timeout_s: float,
    check_abort: Callable[[], None],
) -> Iterator[Any]:
    """Yield the records in `offset_ranges`. Raise `ServiceUnavailableError` if none arrives for `timeout_s`."""
    pending_ranges = dict(offset_ranges)
    if not pending_ranges:
        return
    options = {"max_partition_fetch_bytes": 4 << 20, "fetch_max_wait_ms": 100, "max_poll_records": 2000}
    with closing(KafkaConsumer(auto_offset_reset="earliest", **options, **client_options)) as consumer:
        consumer.assign(list(pending_ranges))
        for partition, offsets in pending_ranges.items():
            consumer.seek(partition, offsets.start)
        last_received_at = time.monotonic()
        while pending_ranges:
            for partition, records in consumer.poll(timeout_ms=500).items():
                if partition in pending_ranges:
                    yield from (record for record in records if record.offset < pending_ranges[partition].stop)
                last_received_at = time.monotonic()
            for partition, offsets in list(pending_ranges.items()):
                if (consumer.position(partition, timeout_ms=500) or 0) >= offsets.stop:
                    consumer.pause(partition)
                    del pending_ranges[partition]
            check_abort()
            if time.monotonic() - last_received_at > timeout_s:
                topic_name = next(iter(pending_ranges)).topic
                raise ServiceUnavailableError(f"Kafka sent no records from {topic_name} for {timeout_s} s")


def write_values(
    client_options: Mapping[str, Any], topic_name: str, values: Iterable[bytes], check_abort: Callable[[], None]
) -> None:
    """Write `values` to `topic_name`, and return once the cluster has acknowledged all of them."""
    options = {"linger_ms": 20, "batch_size": 1 << 19, "max_request_size": MAX_RECORD_BYTES}
    producer = KafkaProducer(allow_auto_create_topics=False, **options, **client_options)
    try:
        futures = []
        for value in values:
            futures.append(producer.send(topic_name, value))
            if len(futures) >= _MAX_PENDING_WRITES:
                _wait_for_acknowledgements(producer, futures, check_abort)
        _wait_for_acknowledgements(producer, futures, check_abort)
    finally:
        producer.close(timeout=_FLUSH_TIMEOUT_S)  # after a failure, records can still be pending


def _wait_for_acknowledgements(producer: KafkaProducer, futures: list[Any], check_abort: Callable[[], None]) -> None:
    """Flush `producer` and empty `futures`, raising the error of any failed write."""
    while futures:
        check_abort()
        try:
            producer.flush(timeout=_FLUSH_TIMEOUT_S)
        except KafkaTimeoutError:
            continue  # the producer fails a record after its delivery timeout
        while futures:
            futures.pop().get()

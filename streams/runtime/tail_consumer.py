"""A consumer without a group, with which every worker reads the new records of a topic."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaConsumer, TopicPartition

from ...infra.kafka.cluster import Cluster
from ...schemas.topics import Topic

_STOP_TIMEOUT_S = 3


@asynccontextmanager
async def open_tail_consumer(cluster: Cluster, topic: Topic) -> AsyncIterator[AIOKafkaConsumer]:
    """Yield a consumer that is positioned at the end of `topic`, which has one partition."""
    consumer = AIOKafkaConsumer(
        bootstrap_servers=cluster.hosts,  # pyright: ignore[reportArgumentType]
        **cluster.security_options,
    )
    await consumer.start()
    try:
        consumer.assign([TopicPartition(cluster.get_topic_name(topic), 0)])
        await consumer.seek_to_end()
        yield consumer
    finally:
        await asyncio.wait([asyncio.create_task(consumer.stop())], timeout=_STOP_TIMEOUT_S)

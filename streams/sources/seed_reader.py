"""Reads the `seeds` topic on demand."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError

from ...infra.kafka.cluster import Cluster
from ...schemas.events import Candidate, InvalidEventError, decode_event
from ...schemas.problem import Problem
from ...schemas.topics import Topic
from ..runtime.producer import BatchingProducer
from ..topology import SEED_READER

_STOP_TIMEOUT_S = 3
_MAX_SKIPS_PER_READ = 500  # bounds the time for which one call blocks the event loop


class SeedReader:
    """A plain Kafka consumer, because Faust would fetch the whole backlog regardless of the pipeline's capacity."""

    def __init__(
        self, cluster: Cluster, producer: BatchingProducer, is_useful: Callable[[Problem], bool] | None
    ) -> None:
        """A seed that fails `is_useful` is moved to the end of the topic, so that it stays queued for a later run."""
        self.skipped_count = 0
        self._is_useful = is_useful
        self._skipped_origins: set[int] = set()  # hashes
        self._created_at_ms = int(time.time() * 1000)
        self._is_paused = False
        self._producer = producer
        self._partition = TopicPartition(cluster.get_topic_name(Topic.SEEDS), 0)
        self._consumer = AIOKafkaConsumer(
            bootstrap_servers=cluster.hosts,  # pyright: ignore[reportArgumentType]
            group_id=cluster.get_group_id(SEED_READER),
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            **cluster.security_options,
        )
        self._uncommitted_offset: int | None = None

    async def __aenter__(self) -> Self:
        await self._consumer.start()
        self._consumer.assign([self._partition])
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.wait([asyncio.create_task(self._consumer.stop())], timeout=_STOP_TIMEOUT_S)

    async def read_seeds(self, max_count: int) -> list[Candidate]:
        """Return up to `max_count` seeds. Call `commit_offset` after the broker has received them."""
        seeds: list[Candidate] = []
        skipped_seeds: list[Candidate] = []
        while len(seeds) < max_count and len(skipped_seeds) < _MAX_SKIPS_PER_READ and not self._is_paused:
            records_by_partition = await self._consumer.getmany(max_records=max_count - len(seeds))
            if not (records := records_by_partition.get(self._partition)):
                break
            for record in records:
                self._uncommitted_offset = record.offset + 1
                payload = record.value or b""
                try:
                    seed = decode_event(payload, Candidate)
                except InvalidEventError as error:
                    await self._producer.send_dead_letter(
                        SEED_READER, Topic.SEEDS, 0, record.offset, payload, str(error)
                    )
                else:
                    (skipped_seeds if self._check_skip(seed, record.timestamp) else seeds).append(seed)
        await self._producer.send_events([(Topic.SEEDS, seed) for seed in skipped_seeds])
        return seeds

    def check_for_new_seeds(self, seed_lag: int) -> bool:
        """Return whether `seed_lag` includes a seed that this reader has not skipped, and if so, resume reading."""
        has_new_seeds = seed_lag > self.skipped_count
        self._is_paused &= not has_new_seeds
        return has_new_seeds

    def _check_skip(self, seed: Candidate, timestamp_ms: int) -> bool:
        """Return whether `seed` is skipped. Pause reading if it is a copy that this reader queued."""
        origin_hash = hash(seed.problem.origin)
        if origin_hash in self._skipped_origins and timestamp_ms >= self._created_at_ms:
            self._is_paused = True
            return True
        self._is_paused = False
        if self._is_useful is None or self._is_useful(seed.problem):
            return False
        self._skipped_origins.add(origin_hash)
        self.skipped_count += 1
        return True

    async def commit_offset(self) -> None:
        if self._uncommitted_offset is not None:
            with suppress(KafkaError):  # the next call retries; at worst these seeds are sent twice
                await self._consumer.commit({self._partition: self._uncommitted_offset})
                self._uncommitted_offset = None

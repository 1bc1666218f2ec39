"""The text store and the producer, on a real broker."""

import asyncio
from random import Random

import pytest
from msgspec.structs import replace

from funicular.schemas.topics import Topic
from funicular.streams.caches.record_reader import RecordReader
from funicular.streams.caches.text_store import ExpiredTextError, TextStore
from funicular.streams.runtime.producer import BatchingProducer


async def test_another_worker_reads_texts_of_any_size_until_they_are_deleted(factory):
    cluster, rng = factory.connect_cluster(), Random(0)
    # Together they exceed the producer's queue, and the first exceeds the record size limit even when compressed.
    texts = [rng.randbytes(size).hex() + "≈" for size in (9_000_000, *[500_000] * 20, 10)]
    async with (
        BatchingProducer(cluster) as producer,
        RecordReader(cluster, Topic.TEXTS) as first_reader,
        RecordReader(cluster, Topic.TEXTS) as second_reader,
    ):
        writing_store, reading_store = TextStore(producer, first_reader), TextStore(producer, second_reader)
        results = await asyncio.gather(*(writing_store.store_texts([text, text], 5) for text in texts))
        references = [result[text] for result, text in zip(results, texts, strict=True)]
        (backlog,) = (backlog for backlog in cluster.fetch_backlog({"test": [Topic.TEXTS]}) if backlog.lag)
        assert backlog.lag == sum(len(reference.offsets) for reference in references)

        for offset in (0, backlog.end + 5):  # after data loss, an offset can hold another record or none
            with pytest.raises(ExpiredTextError):
                await reading_store.load_text(replace(references[1], offsets=(offset,)))
        assert await reading_store.load_text(references[-1]) == texts[-1]
        assert await asyncio.gather(*map(reading_store.load_text, references[:10])) == texts[:10]

        cluster.delete_processed_records([backlog._replace(start=backlog.end)], retention_ms=-60_000)
        with pytest.raises(ExpiredTextError):
            await reading_store.load_text(references[-2])

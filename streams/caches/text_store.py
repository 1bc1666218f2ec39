"""Stores each long text once, compressed, on the `texts` topic. Events and cached completions refer to it."""

import hashlib
from collections.abc import Iterable
from compression import zstd
from itertools import islice

from ...schemas.events import TextReference
from ...schemas.topics import Topic
from ..runtime.producer import BatchingProducer, OutputRecord
from .record_reader import RecordReader

_MAX_INLINE_CHARS = 8192
_MAX_TOTAL_INLINE_CHARS = 300_000  # JSON needs at most 6 bytes per character
_MAX_CHUNK_BYTES = 1_000_000
_COMPRESSION_LEVEL = 1


class ExpiredTextError(Exception):
    """Kafka no longer has a referenced text."""


def get_max_inline_chars(completion_count: int) -> int:
    """Return the length above which a text is stored by reference, in a record with `completion_count` completions."""
    return min(_MAX_INLINE_CHARS, _MAX_TOTAL_INLINE_CHARS // max(1, completion_count))


class TextStore:
    def __init__(self, producer: BatchingProducer, reader: RecordReader) -> None:
        self._producer = producer
        self._reader = reader

    async def store_texts(self, texts: Iterable[str], partition: int) -> dict[str, TextReference]:
        """Return the reference to each distinct member of `texts`, once the broker has them all."""
        partition = self._producer.select_partition(Topic.TEXTS, partition)
        records, descriptions = list[OutputRecord](), dict[str, tuple[str, int, int]]()
        for text in dict.fromkeys(texts):
            encoded_text = text.encode()
            compressed_text = zstd.compress(encoded_text, _COMPRESSION_LEVEL)
            digest = hashlib.blake2b(compressed_text, digest_size=12).hexdigest()
            starts = range(0, len(compressed_text), _MAX_CHUNK_BYTES)
            for index, start in enumerate(starts):
                key, chunk = _build_chunk_key(digest, index), compressed_text[start : start + _MAX_CHUNK_BYTES]
                self._reader.cache.set_value(key, chunk)
                records.append(OutputRecord(Topic.TEXTS, chunk, key, partition))
            descriptions[text] = digest, len(encoded_text), len(starts)
        offsets = iter(await self._producer.send_records(records))
        return {
            text: TextReference(
                partition=partition, offsets=tuple(islice(offsets, chunk_count)), digest=digest, size=byte_count
            )
            for text, (digest, byte_count, chunk_count) in descriptions.items()
        }

    async def load_text(self, reference: TextReference) -> str:
        """Return the text of `reference`, or raise `ExpiredTextError`."""
        chunks = []
        for index, offset in enumerate(reference.offsets):
            key = _build_chunk_key(reference.digest, index)
            if (chunk := await self._reader.read_value(reference.partition, offset, key)) is None:
                raise ExpiredTextError(f"offset {offset} of {Topic.TEXTS}[{reference.partition}] has been deleted")
            chunks.append(chunk)
        return zstd.decompress(b"".join(chunks)).decode()


def _build_chunk_key(digest: str, index: int) -> bytes:
    """Derive the key from the content, so that an offset which Kafka reused after data loss is not misread."""
    return f"{digest}:{index}".encode()

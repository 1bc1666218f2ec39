"""Caches model completions in Kafka, so that a replayed event does not repeat its model calls.

Offsets are committed in order, so a crash replays every event that finished behind a slow one. Each finished call is
therefore written to the `replies` topic, and read back by the next worker that is assigned the partition.
"""

import asyncio

import msgspec
from kafka import OffsetSpec
from msgspec import Struct
from msgspec.structs import replace

from ...infra.kafka.cluster import Cluster
from ...infra.models import RoleModel
from ...schemas.events import TextReference, encode_event
from ...schemas.protocols import Completion, CompletionRequest, FinishReason
from ...schemas.settings.models import RoleSettings
from ...schemas.text import compute_hash
from ...schemas.topics import Topic
from ..runtime.byte_semaphore import ByteSemaphore
from ..runtime.event_context import EventContext, current_event_context
from ..runtime.producer import BatchingProducer, OutputRecord
from .record_reader import RecordReader
from .text_store import ExpiredTextError, TextStore, get_max_inline_chars

_RESTORE_MARGIN_MS = 30_000  # covers events that an earlier stage sent twice, and clock skew between workers
_MAX_LOADING_BYTES = 32 << 20  # a replay requests the completions of all its pending events at once
_TEXT_FIELDS = ("reasoning", "text")


class _LongCompletions(Struct):
    """The record of a call with long texts. The record of any other call is a list of completions."""

    completions: list[Completion]  # each referenced field is empty
    references: list[dict[str, TextReference]]  # for each completion, by field name


_decode_record = msgspec.json.Decoder(list[Completion] | _LongCompletions).decode


class CompletionCache:
    """Deduplicates model calls, using recent calls in memory and the records restored from the `replies` topic."""

    def __init__(self, cluster: Cluster, producer: BatchingProducer, reader: RecordReader, texts: TextStore) -> None:
        """Create the cache. `reader` reads the `replies` topic."""
        self._cluster = cluster
        self._producer = producer
        self._reader = reader
        self._texts = texts
        self._loading_bytes = ByteSemaphore(_MAX_LOADING_BYTES)
        self._restored_offsets: dict[tuple[str, int], dict[bytes, int]] = {}  # by stage and partition, then by key
        self._running_calls: dict[bytes, asyncio.Event] = {}  # each is set when its call ends

    async def restore_partition(self, stage: str, partition: int, since_ms: int) -> None:
        """Index the completions of `stage` on `partition`. `since_ms` is the timestamp of its oldest pending event."""
        self._restored_offsets[stage, partition] = await asyncio.to_thread(
            self._read_offsets, stage, partition, since_ms
        )

    async def fetch_completions(
        self, model: RoleModel, settings: RoleSettings, request: CompletionRequest
    ) -> list[Completion]:
        """Return the cached completions for `request`, or call `model` and cache its result."""
        context, model_name = current_event_context.get(), model.name
        key = _build_key(context, model, settings, request)
        while (identical_call := self._running_calls.get(key)) is not None:
            await identical_call.wait()
        self._running_calls[key] = asyncio.Event()
        try:
            completions = await self._load_completions(context, key)
            if completions is None:
                completions = await model.complete(request)
                if model.name == model_name:  # otherwise the checkpoint changed during the call, and `key` is stale
                    await self._save_completions(context, key, completions)
            return completions
        finally:
            self._running_calls.pop(key).set()

    def _read_offsets(self, stage: str, partition: int, since_ms: int) -> dict[bytes, int]:
        partition = self._producer.select_partition(Topic.REPLIES, partition)
        cache_partition = self._cluster.get_partitions(Topic.REPLIES)[partition]
        start = self._cluster.fetch_offsets([cache_partition], max(0, since_ms - _RESTORE_MARGIN_MS))[cache_partition]
        if start < 0:  # no record is that recent
            return {}
        end = self._cluster.fetch_offsets([cache_partition], OffsetSpec.LATEST)[cache_partition]
        key_prefix = f"{stage}:".encode()
        records = self._cluster.read_records([(Topic.REPLIES, partition, start, end)])
        return {record.key: record.offset for record in records if (record.key or b"").startswith(key_prefix)}

    async def _load_completions(self, context: EventContext, key: bytes) -> list[Completion] | None:
        value = self._reader.cache.get_value(key)
        offset = self._restored_offsets.get((context.stage, context.partition), {}).get(key)
        if value is None and offset is not None:
            partition = self._producer.select_partition(Topic.REPLIES, context.partition)
            value = await self._reader.read_value(partition, offset, key)
        if value is None:
            return None
        try:
            record = _decode_record(value)
            if isinstance(record, list):
                return record
            byte_count = sum(reference.size for references in record.references for reference in references.values())
            async with self._loading_bytes.reserve_bytes(byte_count):
                return await self._load_texts(context, record)
        except msgspec.DecodeError, ExpiredTextError:
            return None

    async def _load_texts(self, context: EventContext, record: _LongCompletions) -> list[Completion]:
        completions, stored_texts = [], {}
        for completion, references in zip(record.completions, record.references, strict=True):
            texts = {name: await self._texts.load_text(reference) for name, reference in references.items()}
            stored_texts |= {text: (references[name],) for name, text in texts.items()}
            completions.append(replace(completion, **texts))
        context.stored_texts |= stored_texts
        return completions

    async def _save_completions(self, context: EventContext, key: bytes, completions: list[Completion]) -> None:
        value = encode_event(await self._store_texts(context, completions))
        self._reader.cache.set_value(key, value)
        if any(completion.finish != FinishReason.FAILED for completion in completions):
            # Delivery is not awaited: a lost record costs one repeated call, and only if the worker then crashes.
            await self._producer.enqueue_records([OutputRecord(Topic.REPLIES, value, key, context.partition)])

    async def _store_texts(
        self, context: EventContext, completions: list[Completion]
    ) -> list[Completion] | _LongCompletions:
        """Store the long texts of `completions`, and return the call's record."""
        max_chars = get_max_inline_chars(len(completions))
        long_fields = [
            {name: text for name in _TEXT_FIELDS if len(text := getattr(completion, name)) > max_chars}
            for completion in completions
        ]
        if not any(long_fields):
            return completions
        long_texts = (text for fields in long_fields for text in fields.values())
        references = await self._texts.store_texts(long_texts, context.partition)
        context.stored_texts |= {text: (reference,) for text, reference in references.items()}
        return _LongCompletions(
            completions=[
                replace(completion, **dict.fromkeys(fields, ""))
                for completion, fields in zip(completions, long_fields, strict=True)
            ],
            references=[{name: references[text] for name, text in fields.items()} for fields in long_fields],
        )


def _build_key(context: EventContext, model: RoleModel, settings: RoleSettings, request: CompletionRequest) -> bytes:
    sampling_parameters = (
        model.profile.temperature,
        model.profile.top_p,
        settings.max_tokens,
        settings.thinking_budget,
    )
    # The keys are stored, so a change here repeats the cached calls after an upgrade.
    optional_parameters = (settings.stop,) if settings.stop else ()
    request_hash = compute_hash(model.name, sampling_parameters, encode_event(request), *optional_parameters)
    # The tokens of a dead letter have been counted, so its retry must not reuse the cached completions.
    retry_suffix = f":{context.retry_count}" if context.retry_count else ""
    return f"{context.stage}:{request_hash}{retry_suffix}".encode()

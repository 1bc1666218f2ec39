"""Bounds the topics that hold model replies in bytes, by deleting their oldest records that nothing needs.

Kafka's `retention.bytes` is not used: it would also delete what unprocessed events need, and changing it on an existing
topic needs a further permission.
"""

import time
from collections.abc import Iterator
from itertools import chain

from kafka import OffsetSpec

from ...infra.kafka.cluster import Backlog, Cluster
from ...infra.kafka.log_sizes import estimate_topic_bytes, fetch_log_sizes
from ...schemas.events import AttemptedEvent, CuratedEvent, TextReference
from ...schemas.settings import Settings
from ...schemas.topics import Topic
from ..pending_events import decode_dead_events, decode_dead_letters, fetch_dead_letter_backlog, read_events
from ..topology import STAGES, get_event_type

_CACHE_TOPICS = (Topic.REPLIES, Topic.TEXTS)
_EVENT_TOPICS = (Topic.ROLLOUTS, Topic.ATTEMPTED, Topic.ATTEMPTED_TEACHER, Topic.CURATED)
_MARGIN_MS = 60_000  # exceeds the margin from which `CompletionCache` restores a partition

type _OffsetsByPartition = dict[tuple[Topic, int], int]


def trim_reply_topics(cluster: Cluster, settings: Settings, margin_ms: int = _MARGIN_MS) -> dict[Topic, int]:
    """Trim each topic with replies to about `retention.topic_gb`, and return how many records each has lost.

    A topic stays larger if unprocessed events need its records. Safe while any number of workers run.
    """
    max_bytes, log_sizes = settings.retention.topic_gb * 1e9, fetch_log_sizes(cluster)
    target_ranges: list[Backlog] = []  # the records to delete, if nothing needs them
    for topic in (*_CACHE_TOPICS, *_EVENT_TOPICS):
        partitions = cluster.get_partitions(topic)
        byte_count = log_sizes and sum(log_sizes.bytes_by_partition.get(partition, 0) for partition in partitions)
        if byte_count is not None and byte_count <= max_bytes:
            continue
        starts, ends = (cluster.fetch_offsets(partitions, spec) for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST))
        stored_ranges = [Backlog("", topic, key.partition, starts[key], ends[key]) for key in partitions]
        # A reported size includes deleted records until Kafka removes their whole segment.
        estimated_bytes = estimate_topic_bytes(cluster, stored_ranges)
        if byte_count is None or any(stored_range.start for stored_range in stored_ranges):
            byte_count = estimated_bytes
        if byte_count > max_bytes:
            target_ranges += (
                stored_range._replace(end=stored_range.end - int(stored_range.lag * max_bytes / byte_count))
                for stored_range in stored_ranges
            )
    if not target_ranges:
        return {}

    required_offsets = _find_required_offsets(cluster, settings, margin_ms)
    deleted_counts, end_offsets = dict[Topic, int](), {}
    for _, topic, partition, start, end in target_ranges:
        if (end := min(end, required_offsets[topic, partition])) > start:
            end_offsets[cluster.get_partitions(topic)[partition]] = end
            deleted_counts[topic] = deleted_counts.get(topic, 0) + end - start
    cluster.delete_records(end_offsets)
    return deleted_counts


def _find_required_offsets(cluster: Cluster, settings: Settings, margin_ms: int) -> _OffsetsByPartition:
    """Return the first offset of each partition that an unprocessed event or a dead letter can need."""
    now_ms = int(time.time() * 1000)
    # Events move from the topics to the dead letters and back. A range that spans `backlogs` in time misses neither.
    dead_letter_start = fetch_dead_letter_backlog(cluster).start
    backlogs = cluster.fetch_backlog({stage.name: stage.input_topics for stage in STAGES})
    dead_letter_backlog = fetch_dead_letter_backlog(cluster)._replace(start=dead_letter_start)
    offsets = {(backlog.topic, backlog.partition): backlog.start for backlog in backlogs}

    # A stage writes completions and texts before the output that refers to them, so whatever an event in flight has
    # written is newer than that event. Events that wait for a trainer or a removed teacher can be arbitrarily old.
    members_by_stage = cluster.fetch_group_members(stage.name for stage in STAGES)
    active_topics = {
        topic
        for stage in STAGES
        if stage.is_enabled(settings) or members_by_stage[stage.name]
        for topic in stage.input_topics
        if topic not in stage.held_topics
    }
    first_records = cluster.read_records(
        (topic, partition, start, min(end, start + 1))
        for _, topic, partition, start, end in backlogs
        if topic in active_topics
    )
    cutoff_ms = min([now_ms, *(record.timestamp for record in first_records)]) - margin_ms
    stored_starts: _OffsetsByPartition = {}
    for topic in _CACHE_TOPICS:
        partitions = cluster.get_partitions(topic)
        starts, ends = (cluster.fetch_offsets(partitions, spec) for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST))
        for key, offset in cluster.fetch_offsets(partitions, max(0, cutoff_ms)).items():
            offsets[topic, key.partition] = ends[key] if offset < 0 else offset
            stored_starts[topic, key.partition] = starts[key]

    for reference in _read_references(cluster, backlogs, dead_letter_backlog):
        key, offset = (Topic.TEXTS, reference.partition), min(reference.offsets, default=-1)
        if key in stored_starts and offset >= stored_starts[key]:  # otherwise the text has already expired
            offsets[key] = min(offsets[key], offset)
    return offsets


def _read_references(
    cluster: Cluster, backlogs: list[Backlog], dead_letter_backlog: Backlog
) -> Iterator[TextReference]:
    """Yield the references in `backlogs` and in the dead letters, which can be to texts of any age."""
    event_types = (AttemptedEvent, CuratedEvent)
    events = read_events(cluster, (backlog for backlog in backlogs if get_event_type(backlog.topic) in event_types))
    dead_events = decode_dead_events(decode_dead_letters(cluster, dead_letter_backlog))
    for event in chain(events, dead_events):
        if isinstance(event, event_types):
            yield from (
                part for parts in event.response_parts or () for part in parts if isinstance(part, TextReference)
            )

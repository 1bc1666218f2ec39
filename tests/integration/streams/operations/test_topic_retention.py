"""The byte limit of the topics with replies, on a real broker."""

import time
from datetime import UTC, datetime

import pytest
from kafka import OffsetSpec

from funicular.schemas.events import DeadLetter, TextReference, encode_event
from funicular.schemas.settings import Settings
from funicular.schemas.settings.retention import RetentionSettings
from funicular.schemas.topics import Topic
from funicular.streams.operations.topic_retention import trim_reply_topics
from funicular.streams.pending_events import fetch_dead_letter_backlog
from support.rows import create_curated_event, create_seed

RECORD = b"x" * 10_000
SETTINGS = Settings(retention=RetentionSettings(topic_gb=10.5 * len(RECORD) / 1e9))


@pytest.fixture
def cluster(factory):
    return factory.connect_cluster(partitions=1)


def trim_and_get_start(cluster, topic):
    trim_reply_topics(cluster, SETTINGS, margin_ms=0)
    (offset,) = cluster.fetch_offsets(cluster.get_partitions(topic), OffsetSpec.EARLIEST).values()
    return offset


def commit_backlog(cluster, stage, topic):
    cluster.skip_backlog(*cluster.fetch_backlog({stage: [topic]}))


def encode_referring_event(offset):
    reference = TextReference(partition=0, offsets=(offset,), digest="", size=1)
    return encode_event(create_curated_event(create_seed(), response_parts=((reference,), ("",))))


def test_texts_of_pending_events_and_dead_letters_are_retained(cluster):
    cluster.write_records(Topic.TEXTS, [RECORD] * 40)
    fields = {
        "stage": "sink",
        "topic": Topic.CURATED,
        "partition": 0,
        "offset": 0,
        "error": "",
        "at": datetime.now(UTC),
    }
    cluster.write_records(Topic.CURATED, [encode_referring_event(5)])
    cluster.write_records(Topic.DEAD, [encode_event(DeadLetter(payload=encode_referring_event(12), **fields))])
    assert trim_and_get_start(cluster, Topic.TEXTS) == 5
    commit_backlog(cluster, "sink", Topic.CURATED)
    assert trim_and_get_start(cluster, Topic.TEXTS) == 12
    cluster.skip_backlog(fetch_dead_letter_backlog(cluster))
    assert trim_and_get_start(cluster, Topic.TEXTS) == 30
    assert trim_reply_topics(cluster, SETTINGS, margin_ms=0) == {}


def test_completions_of_pending_events_and_unprocessed_rollouts_are_retained(cluster, monkeypatch):
    monkeypatch.setattr(cluster, "describe_log_directories", list)  # as on a managed service
    cluster.write_records(Topic.DOWN_TEACHER, [b"{}"])  # held, because no teacher is configured
    cluster.write_records(Topic.REPLIES, [RECORD] * 8)
    time.sleep(0.01)
    cluster.write_records(Topic.RANKED, [b"{}"])
    cluster.write_records(Topic.REPLIES, [RECORD] * 32)
    cluster.write_records(Topic.ROLLOUTS, [RECORD] * 20)
    assert trim_and_get_start(cluster, Topic.ROLLOUTS) == 0
    assert trim_and_get_start(cluster, Topic.REPLIES) == 8
    commit_backlog(cluster, "solve", Topic.RANKED)
    commit_backlog(cluster, "feed", Topic.ROLLOUTS)
    assert trim_reply_topics(cluster, SETTINGS, margin_ms=0) == {Topic.REPLIES: 22, Topic.ROLLOUTS: 10}

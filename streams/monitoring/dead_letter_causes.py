"""Summarizes the errors of dead letters."""

from collections import Counter
from contextlib import suppress

from msgspec import Struct

from ...infra.kafka.cluster import Cluster
from ...schemas.events import DeadLetter, InvalidEventError, decode_event
from ..pending_events import fetch_dead_letter_backlog

MAX_SAMPLED_DEAD_LETTERS = 1000  # each contains a whole event, so reading all of them could be slow
_MAX_ERROR_LENGTH = 200


class DeadLetterCause(Struct, frozen=True):
    stage: str
    error: str
    count: int


def find_top_causes(cluster: Cluster, max_count: int = 5) -> list[DeadLetterCause]:
    """Return the most frequent errors among the newest dead letters that have not been replayed. Blocks."""
    backlog = fetch_dead_letter_backlog(cluster)
    start = max(backlog.start, backlog.end - MAX_SAMPLED_DEAD_LETTERS)
    cause_counts = Counter[tuple[str, str]]()
    for record in cluster.read_records([(backlog.topic, backlog.partition, start, backlog.end)]):
        with suppress(InvalidEventError):
            dead_letter = decode_event(record.value or b"", DeadLetter)
            cause_counts[dead_letter.stage, dead_letter.error[:_MAX_ERROR_LENGTH]] += 1
    return [DeadLetterCause(stage, error, count) for (stage, error), count in cause_counts.most_common(max_count)]

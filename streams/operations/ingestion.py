"""Accepts seeds: records each in the lake, and then queues it on the `seeds` topic."""

import logging
import random
import time
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import batched

from ...infra.kafka.cluster import Cluster
from ...infra.lake import Lake
from ...infra.lake.conflicts import retry_on_conflict
from ...infra.lake.corrections import delete_superseded_rows
from ...infra.lake.queries.seeds import decode_problem, find_unfinished_seeds, read_seed_histories, read_seed_revisions
from ...infra.lake.queries.stored_ids import find_stored_ids
from ...processors.corrections import get_label, is_correction
from ...processors.screening.hash_index import HashIndex
from ...schemas.events import Candidate, encode_event
from ...schemas.problem import Problem
from ...schemas.revisions import create_next_revision, get_revision
from ...schemas.tables import SeedRow
from ...schemas.topics import Topic
from ..pending_events import read_in_flight_problems, read_problems
from ..topology import SEED_READER

SHUFFLE_WINDOW = 20_000

_QUEUE_TIMEOUT_S = 3
_QUEUE_POLL_INTERVAL_S = 0.2

# Sentinel values in the index of label hashes. They are even: a label hash is odd, and 0 means absent.
_ALREADY_READ = 2
_MULTIPLE_REVISIONS = 4

log = logging.getLogger(__name__)


def ingest_seeds(seeds: Iterable[Problem], lake: Lake, cluster: Cluster) -> tuple[int, int]:
    """Return the number of new or corrected seeds, and the number that were already known. Blocks.

    If several of `seeds` have the same statement, the first is used. Memory grows by 18 to 36 bytes per seed.
    """
    label_hashes = _index_stored_labels(lake)
    added_count = corrected_count = read_count = 0
    for window in batched(seeds, SHUFFLE_WINDOW, strict=False):
        new_seeds, changed_seeds = [], []
        for seed in window:
            stored_hash = label_hashes.put(hash(seed.id), _ALREADY_READ)
            if not stored_hash:
                new_seeds.append(seed)
            elif stored_hash not in (_ALREADY_READ, _hash_label(seed)):
                changed_seeds.append(seed)
        corrections = _find_corrections(changed_seeds, lake) if changed_seeds else []
        random.Random(added_count).shuffle(new_seeds)
        queue_seeds(corrections + new_seeds, lake, cluster)
        read_count += len(window)
        added_count += len(corrections) + len(new_seeds)
        corrected_count += len(corrections)
    if corrected_count:
        log.info("Corrected %s seeds, and deleted the rows derived from their old labels", f"{corrected_count:,}")
    return added_count, read_count - added_count


def queue_seeds(seeds: Sequence[Problem], lake: Lake, cluster: Cluster) -> None:
    """Record `seeds`, delete the rows of any revision that they supersede, and queue them."""
    if not seeds:
        return
    now = datetime.now(UTC)
    rows = [
        SeedRow(
            id=seed.id,
            problem=encode_event(seed).decode(),
            origin=seed.origin if get_revision(seed.origin) else None,
            created_at=now,
        )
        for seed in seeds
    ]
    lake.append_rows("seeds", rows)
    if any(row.origin for row in rows):
        retry_on_conflict(delete_superseded_rows, lake, read_seed_revisions(lake))
    _write_seeds(seeds, cluster)


def requeue_lost_seeds(lake: Lake, cluster: Cluster) -> int:
    """Queue the unfinished seeds that are missing from Kafka, as after data loss, and return their count. Blocks.

    The `seeds` topic must not be consumed during the call.
    """
    in_flight_ids = {problem.id for problem in read_in_flight_problems(cluster)}
    lost_seeds = [seed for seed in find_unfinished_seeds(lake) if seed.id not in in_flight_ids]
    # A concurrent `queue_seeds`, as from the feed or `funicular ingest`, commits to the lake before it writes to Kafka.
    deadline = time.monotonic() + _QUEUE_TIMEOUT_S
    while lost_seeds:
        is_last_poll = time.monotonic() > deadline
        backlogs = cluster.fetch_backlog({SEED_READER: [Topic.SEEDS]})
        queued_ids = {problem.id for problem in read_problems(cluster, backlogs)}
        if not (lost_seeds := [seed for seed in lost_seeds if seed.id not in queued_ids]) or is_last_poll:
            break
        time.sleep(_QUEUE_POLL_INTERVAL_S)
    if lost_seeds:
        _write_seeds(lost_seeds, cluster)
    return len(lost_seeds)


def _write_seeds(seeds: Iterable[Problem], cluster: Cluster) -> None:
    cluster.write_records(Topic.SEEDS, (encode_event(Candidate(problem=seed)) for seed in seeds))


def _hash_label(seed: Problem) -> int:
    return hash(get_label(seed)) % 2**32 | 1


def _index_stored_labels(lake: Lake) -> HashIndex:
    label_hashes = HashIndex()
    for seed_id, problem_json in lake.read_values("seeds", ["id", "problem"]):
        if label_hashes.put(hash(seed_id), _hash_label(decode_problem(problem_json))):
            label_hashes.put(hash(seed_id), _MULTIPLE_REVISIONS)
    return label_hashes


def _find_corrections(seeds: Sequence[Problem], lake: Lake) -> list[Problem]:
    histories = read_seed_histories(lake, (seed.id for seed in seeds))
    stored_ids = find_stored_ids(lake, histories)
    return [
        create_next_revision(seed, histories[seed.id][-1])
        for seed in seeds
        if is_correction(seed, histories[seed.id], seed.id in stored_ids)
    ]

"""The recovery of seeds that are in the lake and not in Kafka."""

from funicular.schemas.events import Candidate, encode_event
from funicular.schemas.problem import Problem
from funicular.schemas.topics import Topic
from funicular.streams.operations import ingestion
from funicular.streams.pending_events import read_problems
from funicular.streams.topology import SEED_READER


def test_seed_of_a_concurrent_ingestion_is_not_lost(factory, monkeypatch):
    lake, cluster = factory.lake, factory.connect_cluster()
    lake.create_tables()
    seeds = queued_seed, delayed_seed, lost_seed = [
        Problem.create_seed(f"{index} + 0?", "0", source="") for index in range(3)
    ]
    ingestion.queue_seeds([queued_seed], lake, cluster)
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "write_records", lambda *_: None)
        ingestion.queue_seeds([delayed_seed, lost_seed], lake, cluster)

    def write_delayed_seed_after_poll(*arguments):
        monkeypatch.setattr(ingestion, "read_problems", read_problems)
        cluster.write_records(Topic.SEEDS, [encode_event(Candidate(problem=delayed_seed))])
        return read_problems(*arguments)  # up to the end offset that was fetched before the write

    monkeypatch.setattr(ingestion, "read_problems", write_delayed_seed_after_poll)
    monkeypatch.setattr(ingestion, "_QUEUE_TIMEOUT_S", 0.5)
    assert ingestion.requeue_lost_seeds(lake, cluster) == 1
    assert list(read_problems(cluster, cluster.fetch_backlog({SEED_READER: [Topic.SEEDS]}))) == seeds

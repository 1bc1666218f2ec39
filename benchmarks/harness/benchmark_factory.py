"""A factory with its own broker and generated seeds, for benchmarks of the whole pipeline."""

import signal
import tempfile
from collections import Counter
from itertools import accumulate
from pathlib import Path
from random import Random

from funicular.infra.kafka.broker import LocalBroker
from funicular.processors.exact.operator_graphs import compose
from funicular.schemas.problem import Subject
from harness.factory import STARTER_SEEDS_DIRECTORY, FactoryDriver


def compose_seeds(count):
    """Return `count` random operator-graph problems, from every maths subject."""
    rng = Random(0)
    subjects = [subject for subject in Subject if subject not in (Subject.PROGRAMMING, Subject.OTHER)]
    return [compose(rng.choice(subjects), rng.uniform(0.2, 3), rng) for _ in range(count)]


class BenchmarkFactory(FactoryDriver):
    """A factory in a temporary directory, seeded with the starter set and `seed_count` generated problems."""

    def __init__(self, seed_count=2000):
        temporary_directory = tempfile.TemporaryDirectory()
        broker = LocalBroker(Path(temporary_directory.name)).__enter__()
        super().__init__(Path(temporary_directory.name), broker.address)
        self.enter_context(temporary_directory)
        self.push(broker)
        self.broker_pid = broker.pid
        if seed_count:
            columns = ("statement", "answer", "solution", "graph")
            records = ({column: getattr(seed, column) for column in columns} for seed in compose_seeds(seed_count))
            self.run_command("ingest", *sorted(STARTER_SEEDS_DIRECTORY.iterdir()), self.write_seeds(*records))

    def start_worker(self, server, *args):
        """Start `funicular run` with random routing, so that all four agents run although `server` is always wrong."""
        return self.start_command("run", "--student", server.url, "--set", "steer.routing=random", *args)

    def stop_workers(self, *workers):
        for worker in workers:
            worker.send_signal(signal.SIGTERM)
        assert not any(worker.wait(120) for worker in workers), self.log_path.read_text()

    def read_commits(self):
        """Return the timestamp of each commit, with the cumulative number of generated rows."""
        rows = self.lake.read_values("problems", ["created_at", "depth"])
        row_counts = Counter(created_at.timestamp() for created_at, depth in rows if depth > 0)
        timestamps = sorted(row_counts)
        return list(zip(timestamps, accumulate(row_counts[timestamp] for timestamp in timestamps), strict=True))


def compute_row_rate(commits):
    """Return the rows per second between the first and the last of `commits`."""
    (first_time, first_count), (last_time, last_count) = commits[0], commits[-1]
    return (last_count - first_count) / (last_time - first_time)

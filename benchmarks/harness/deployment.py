"""A factory of several worker processes, on real Kafka and Delta, into which `faults.py` injects faults."""

import json
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

from funicular.infra.kafka.broker import LocalBroker
from funicular.infra.kafka.cluster import Cluster
from funicular.infra.lake import Lake
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.errors import ServiceUnavailableError, UserError
from funicular.schemas.settings.pipeline import KafkaSettings
from funicular.schemas.topics import Topic
from funicular.streams.topology import INPUT_TOPICS
from harness import long_traffic
from harness.factory import WRONG_RESPONSE, FactoryDriver, run_funicular, wait_until
from harness.ports import find_free_ports

STALL_TIMEOUT_S = 240
LONG_BACKLOG_TIMEOUT_S = 900  # restarts can queue 3,000 problems, which take 10 minutes on a loaded machine
RECOVERY_POLL_INTERVAL_S = 0.8
INVALID_TEXT_PREFIX = "Hm\x00 \ud83d. "  # a NUL and a lone surrogate, which begin one response in fifty
SHORT_REPLY_SETTINGS = "concurrency = 32\ntimeout_s = 15\n"
LONG_REPLY_SETTINGS = (
    f"concurrency = {long_traffic.CONCURRENCY}\ntimeout_s = 60\nmax_tokens = {long_traffic.MAX_TOKENS}\n"
    f"[solve]\nattempts = {long_traffic.ATTEMPT_COUNT}\n"
)


class BrokerNode(LocalBroker):
    """One of three brokers that form a cluster."""

    def __init__(self, home, number, ports):
        super().__init__(home)
        self.number, self.all_ports = number, ports
        self.cluster_id = "FunicularChaosCluster0"

    def _read_ports(self):
        return self.all_ports[2 * self.number : 2 * self.number + 2]

    def _write_configuration(self):
        voters = ",".join(f"{number}@127.0.0.1:{self.all_ports[2 * number + 1]}" for number in range(3))
        overrides = {
            "node.id": self.number,
            "controller.quorum.voters": voters,
            "controller.quorum.election.timeout.ms": 1000,
            "offsets.topic.replication.factor": 3,
            "default.replication.factor": 3,
            "min.insync.replicas": 2,
        }
        lines = "".join(f"{name}={value}\n" for name, value in overrides.items())
        (self.directory / "broker.properties").write_text(self._render_properties(self._read_ports()) + lines)


class Deployment(FactoryDriver):
    """A multi-worker factory with a simulated student.

    It uses three brokers if `is_replicated`, and otherwise the local broker, which the workers start and share. If
    `disk_mb` is set, its home is a tmpfs of that size. With `has_long_replies`, the student is that of `long_traffic`.
    """

    def __init__(self, directory, rng, *, is_replicated=False, disk_mb=None, latency_s=0.5, has_long_replies=False):
        super().__init__(directory)
        self.rng, self.workers, self.broker_nodes, self.disk_mb = rng, [], [], disk_mb
        self.exit_counts = Counter()  # workers that exited without being stopped, by error message
        self.poison_event_count = 0
        self.has_long_replies = has_long_replies
        self._recorded_row_ids, self._started_worker_count, self._cluster = set(), 0, None
        self.home.mkdir()
        if disk_mb:
            subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={disk_mb}m", "tmpfs", self.home], check=True)
            self.callback(subprocess.run, ["umount", "--lazy", self.home])
        (self.home / "tables").mkdir()
        self.lake_link = directory / "lake"  # workers open the tables through this link, so a fault can break it
        self.lake_link.symlink_to(self.home / "tables")
        self.lake = Lake(str(self.home / "tables"))
        latency_rng = Random(rng.random())
        if has_long_replies:
            server = SimulatedServer(
                long_traffic.generate_long_response, latency=lambda: latency_rng.uniform(*long_traffic.LATENCY_RANGE_S)
            )
            server.intercept = _simplify_request
        else:
            server = SimulatedServer(
                _generate_wrong_response, latency=lambda: min(10, latency_s * latency_rng.lognormvariate(-0.5, 1))
            )
        self.server = self.enter_context(server)
        if is_replicated:
            ports = find_free_ports(6)
            self.broker_nodes = [BrokerNode(directory / f"node{number}", number, ports) for number in range(3)]
            with ThreadPoolExecutor(3) as pool:
                list(pool.map(self.enter_context, self.broker_nodes))
        (directory / "funicular.toml").write_text(
            f'lake = "file://{self.lake_link}"\n'
            + (f'kafka = "{",".join(node.address for node in self.broker_nodes)}"\n' if is_replicated else "")
            + f'[student]\nmodel = "{self.server.url}"\n'
            + (LONG_REPLY_SETTINGS if has_long_replies else SHORT_REPLY_SETTINGS)
            + '[steer]\nrouting = "random"\n'  # so that all four agents run, although the student always fails
        )
        self.callback(self._close_cluster)

    def add_worker(self):
        self._started_worker_count += 1
        self.log_path = self.directory / f"worker{self._started_worker_count}.log"
        worker = self.start_command("run")
        worker.log_path = self.log_path
        self.workers.append(worker)
        return worker

    def stop_worker(self, worker, signal_number=signal.SIGKILL):
        self.workers.remove(worker)
        worker.send_signal(signal_number)
        return worker.wait(STALL_TIMEOUT_S)

    def get_cluster(self):
        """Return a Kafka connection. Reconnect if the local broker has restarted on another port."""
        if self.broker_nodes:
            hosts = ",".join(node.address for node in self.broker_nodes)
        else:
            hosts = f"127.0.0.1:{(self.home / 'kafka' / 'ports').read_text().split()[0]}"
        if self._cluster is None or ",".join(self._cluster.hosts) != hosts:
            self._close_cluster()
            self._cluster = Cluster(hosts, KafkaSettings())
        return self._cluster

    def _close_cluster(self):
        if self._cluster is not None:
            self._cluster.close()
            self._cluster = None

    def wait_for_new_row(self):
        """Wait until `problems` has a row that it does not have now, and return the elapsed seconds."""
        started_at, row_count = time.monotonic(), self._count_rows()

        def has_new_row():
            self._replace_exited_workers()
            time.sleep(RECOVERY_POLL_INTERVAL_S)
            return self._count_rows() > row_count

        wait_until(has_new_row, STALL_TIMEOUT_S)
        return time.monotonic() - started_at

    def _count_rows(self):
        return len(self.lake.read_arrow("problems", ["id"]))

    def wait_for_recovery(self, min_row_count=0):
        """Wait until the current backlog is processed and `problems` has grown, and return the elapsed seconds.

        Start a worker whenever none is left. Fail if either wait times out.
        """
        started_at, min_row_count = time.monotonic(), max(min_row_count, self.count_generated_rows() + 1)
        target_offsets = []

        def is_backlog_processed():
            self._replace_exited_workers()
            time.sleep(RECOVERY_POLL_INTERVAL_S)
            try:
                backlogs = self.get_cluster().fetch_backlog(INPUT_TOPICS)
            except ServiceUnavailableError, UserError, OSError, IndexError:
                return False
            backlogs = [backlog for backlog in backlogs if backlog.topic != Topic.SEEDS]
            if not target_offsets:
                target_offsets.extend(backlog.end for backlog in backlogs)
            return all(backlog.start >= offset for backlog, offset in zip(backlogs, target_offsets, strict=True))

        wait_until(is_backlog_processed, LONG_BACKLOG_TIMEOUT_S if self.has_long_replies else STALL_TIMEOUT_S)
        self.wait_for_rows(min_row_count)
        return time.monotonic() - started_at

    def wait_for_rows(self, min_row_count):
        """Wait until `problems` has `min_row_count` generated rows. Start a worker whenever none is left."""

        def has_enough_rows():
            self._replace_exited_workers()
            time.sleep(RECOVERY_POLL_INTERVAL_S)
            return self.count_generated_rows() >= min_row_count

        wait_until(has_enough_rows, STALL_TIMEOUT_S)

    def _replace_exited_workers(self):
        for worker in [worker for worker in self.workers if worker.poll() is not None]:
            log_text = worker.log_path.read_text()
            assert worker.returncode in (1, 2) and "Traceback" not in log_text, f"{worker.log_path}: {log_text[-2000:]}"
            self.exit_counts[log_text.rpartition("funicular: ")[2].strip()[:200]] += 1
            self.workers.remove(worker)
        if not self.workers:
            self.add_worker()

    def count_violations(self):
        """Return the nonzero counts of invariant violations: audit faults, missing rows and damaged responses."""
        result = run_funicular("audit", "--json", cwd=self.directory)
        assert result.stdout, result.stderr
        with (self.directory / "audits.jsonl").open("a") as audit_log:
            audit_log.write(result.stdout)
        violation_counts = {fault["kind"]: fault["count"] for fault in json.loads(result.stdout)["faults"]}
        violation_counts["missing rows"] = len(self._recorded_row_ids - self.record_row_ids())
        is_intact = long_traffic.is_response_intact if self.has_long_replies else _is_wrong_response
        graded_responses = self.lake.read_values("attempts", ["response"], "verdict != 'unknown'")
        violation_counts["damaged responses"] = sum(not is_intact(response) for (response,) in graded_responses)
        return {kind: count for kind, count in violation_counts.items() if count}

    def record_row_ids(self):
        """Return the ids in `problems`, and record them so that `count_violations` detects a later loss."""
        row_ids = {row_id for (row_id,) in self.lake.read_values("problems", ["id"])}
        self._recorded_row_ids |= row_ids
        return row_ids

    def count_dead_letters(self):
        return json.loads(self.run_command("status", "--json").stdout)["dead"]


def _generate_wrong_response(messages, seed, index):
    return INVALID_TEXT_PREFIX + WRONG_RESPONSE if seed % 50 == 0 else WRONG_RESPONSE


def _is_wrong_response(response):
    return response.endswith(WRONG_RESPONSE)


def _simplify_request(body):
    """Ignore streaming and log-probabilities, which cost the simulated server more CPU than the workers use."""
    body.update(stream=False, logprobs=False)

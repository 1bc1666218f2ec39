"""Runs the installed `funicular` command against simulated students, for tests and benchmarks."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from importlib import resources
from pathlib import Path
from random import Random

from kafka import KafkaConsumer

from funicular.infra.kafka.cluster import Cluster
from funicular.infra.lake import Lake
from funicular.infra.simulation.server import SimulatedServer
from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.schemas.settings.pipeline import KafkaSettings
from funicular.schemas.topics import Topic
from harness.running_feed import RunningFeed

FUNICULAR_EXECUTABLE = str(Path(sys.executable).with_name("funicular"))
STARTER_SEEDS_DIRECTORY = resources.files("funicular.infra") / "starter"
WRONG_RESPONSE = "The answer is -987654."


def run_funicular(*args, cwd, timeout=240, executable=FUNICULAR_EXECUTABLE, **options):
    return subprocess.run(
        [executable, *map(str, args)], cwd=cwd, capture_output=True, text=True, timeout=timeout, **options
    )


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition was still false after {timeout} s"
        time.sleep(0.2)
    return result


class FactoryDriver(contextlib.ExitStack):
    """A working directory that contains a factory's home. If `hosts` is None, the factory starts its own broker."""

    def __init__(self, directory, hosts=None, prefix="", executable=FUNICULAR_EXECUTABLE):
        super().__init__()
        self.executable = executable
        self.directory, self.hosts, self.prefix = directory, hosts, prefix
        self.home = directory / ".funicular"
        self.lake = Lake(str(self.home / "lake"))
        self.log_path = directory / "log.txt"
        if hosts:
            (directory / "funicular.toml").write_text(f'[kafka]\nhosts = "{hosts}"\nprefix = "{prefix}"\n')

    def run_command(self, *args, expected_exit_code=0):
        result = run_funicular(*args, cwd=self.directory, executable=self.executable)
        assert result.returncode == expected_exit_code, result.stderr
        assert "Traceback" not in result.stderr
        return result

    def start_command(self, *args):
        with self.log_path.open("a") as log:
            process = subprocess.Popen(
                [self.executable, *map(str, args)], cwd=self.directory, stderr=log, start_new_session=True
            )
        self.callback(_kill_process_group, process)
        return process

    def connect_cluster(self, **options):
        settings = KafkaSettings(prefix=self.prefix, **options)
        cluster = self.enter_context(contextlib.closing(Cluster(self.hosts, settings)))
        cluster.create_topics()
        return cluster

    def write_seeds(self, *rows, name="seeds.jsonl"):
        (self.directory / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return name

    def read_ranked_problems(self):
        """Start a consumer of the `ranked` topic. Its `wait_for_problem(prompt)` returns a problem as a dict."""
        return self.enter_context(_RankedTopicReader(self.connect_cluster()))

    def start_student(self, pass_probability=lambda problem: 0.0, respond_as_teacher=None, **options):
        """Start a simulated server that reads answers from the `ranked` topic.

        It answers correctly with probability `pass_probability(problem)`.
        `respond_as_teacher(messages, seed, index)` answers prompts that have a system message.
        """
        problems = self.read_ranked_problems()

        def generate_response(messages, seed, index):
            if messages[0]["role"] == "system":
                return respond_as_teacher(messages, seed, index)
            if messages[-1]["content"] == "Hi":  # the backend's health probe
                return "Hello"
            problem = problems.wait_for_problem(messages[-1]["content"])
            is_correct = Random(f"{seed} {index}").random() < pass_probability(problem)
            return f"The answer is $\\boxed{{{problem['answer']}}}$." if is_correct else WRONG_RESPONSE

        return self.enter_context(SimulatedServer(generate_response, **options))

    def start_feed(self, *args):
        """Start `funicular run --student trainer` with `args` on a free port, and return its `RunningFeed`."""
        earlier_count = len(self._read_feed_urls())
        process = self.start_command("run", "--student", "trainer", "--feed-port", 0, *args)
        wait_until(lambda: len(self._read_feed_urls()) > earlier_count or process.poll() is not None)
        assert process.poll() is None, self.log_path.read_text()
        return RunningFeed(self._read_feed_urls()[-1], (self.home / "feed.token").read_text().strip(), process)

    def _read_feed_urls(self):
        """Return the URLs in the log, since `feed.url` names only one of several workers."""
        return re.findall(r"The feed is at (\S+)\n", self.log_path.read_text()) if self.log_path.exists() else []

    def read_rows(self, table="problems", where=None):
        return self.lake.read_arrow(table, where=where).to_pylist() if self.lake.exists() else []

    def count_generated_rows(self):
        return len(self.lake.read_arrow("problems", ["id"], "depth > 0")) if self.lake.exists() else 0

    def assert_invariants(self):
        """Assert that the audit passes, and that each child has its required columns and matches its parent's route."""
        self.run_command("audit")
        rows = self.read_rows()
        ids = {row["id"] for row in rows}
        assert len(ids) == len(rows)
        routes = {(row["problem_id"], row["route"]) for row in self.read_rows("diagnoses")}
        for row in rows:
            if row["agent"] != "seed":
                assert row["parent_id"] in ids
                assert (row["parent_id"], BUILTIN_AGENTS[row["agent"]].route) in routes
                assert row["solution"] and row["evidence"] and 1 <= row["level"] <= 10


def _kill_process_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class _RankedTopicReader(threading.Thread):
    """Consumes the `ranked` topic, and indexes its problems by statement."""

    def __init__(self, cluster):
        super().__init__(daemon=True)
        self._consumer = KafkaConsumer(
            bootstrap_servers=cluster.hosts, auto_offset_reset="earliest", **cluster.security_options
        )
        self._consumer.assign(cluster.get_partitions(Topic.RANKED))
        self._problems_by_statement = {}
        self._updated = threading.Condition()
        self._stopping = False

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._stopping = True
        self.join()
        self._consumer.close()

    def run(self):
        while not self._stopping:
            for records in self._consumer.poll(timeout_ms=100).values():
                with self._updated:
                    for record in records:
                        with contextlib.suppress(ValueError, KeyError, RecursionError):
                            problem = json.loads(record.value)["problem"]
                            self._problems_by_statement[problem["statement"]] = problem
                    self._updated.notify_all()

    def wait_for_problem(self, prompt):
        with self._updated:
            return self._updated.wait_for(lambda: self._find_problem(prompt), timeout=30)

    def _find_problem(self, prompt):
        """Return the problem of `prompt`. A code problem's prompt adds an instruction to its statement."""
        problems = self._problems_by_statement
        code_problems = (problem for problem in problems.values() if problem.get("domain") == "code")
        return problems.get(prompt) or next(
            (problem for problem in code_problems if problem["statement"] in prompt), None
        )

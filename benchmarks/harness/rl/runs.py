"""Executes runs of the RL benchmark. Each finished run is saved as JSON, and several processes can share the work."""

import json
import os
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from funicular.infra.files import write_atomically
from funicular.infra.kafka.broker import LocalBroker
from funicular.infra.locks import lock_file
from harness.cpu_time import get_cpu_seconds
from harness.factory import FactoryDriver
from harness.rl.design import FEED_BUFFER_SIZE, Arm
from harness.rl.plugin import get_plugin_name
from harness.rl.report import compute_score
from harness.runtime import call_in_runtime

ROUTING_BY_ARM = {Arm.FEED: "diagnosed", Arm.RANDOM_ROUTES: "random"}


def load_curve(directory, run):
    """Return the points that `train_model` reported for `run`, or None if it has not finished."""
    path = directory / f"{run.name}.json"
    return json.loads(path.read_text()) if path.exists() else None


def execute_runs(directory, runs):
    """Execute those of `runs` that are neither finished nor locked by another process."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[2])  # for the factory, which imports the plug-in tasks
    initial_path = directory / "initial.pt"
    with lock_file(directory / "initial.lock"):
        if not initial_path.exists():
            print("Training the initial model: about 2 CPU minutes, once", file=sys.stderr)
            with write_atomically(initial_path) as file:
                file.write(call_in_runtime("harness.rl.torch_grpo:train_initial_model"))
    with ExitStack() as stack:
        broker = None
        for run in runs:
            with suppress(BlockingIOError), lock_file(directory / f"{run.name}.lock", blocking=False):
                if load_curve(directory, run) is not None:
                    continue
                if run.arm in ROUTING_BY_ARM and broker is None:
                    broker = stack.enter_context(LocalBroker(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
                curve = execute_run(run, initial_path, broker)
                with write_atomically(directory / f"{run.name}.json") as file:
                    file.write(json.dumps(curve).encode())


def execute_run(run, initial_path, broker):
    curve, start_time, start_cpu_s = [], time.monotonic(), get_cpu_seconds()

    def record_point(point):
        curve.append(point | {"cpu_s": get_cpu_seconds() - start_cpu_s, "wall_s": time.monotonic() - start_time})
        print(f"{run.name}: {point['rollouts']:,} rollouts, score {compute_score(point):.2f}", file=sys.stderr)

    with ExitStack() as stack:
        feed_address = start_feed(run, broker, stack) if run.arm in ROUTING_BY_ARM else None
        call_in_runtime("harness.rl.torch_grpo:train_model", run, initial_path, feed_address, record_point)
    return curve


def start_feed(run, broker, stack):
    """Start a factory with a new home, which `stack` removes. Return the URL and the token of its feed."""
    directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    factory = stack.enter_context(FactoryDriver(directory, broker.address, prefix=f"{directory.name}."))
    plugins = [get_plugin_name(task, run.max_complexity) for task in run.tasks]
    with (directory / "funicular.toml").open("a") as file:
        file.write(f'[teaching]\nplugins = {json.dumps(plugins)}\n[steer]\nrouting = "{ROUTING_BY_ARM[run.arm]}"\n')
    feed = factory.start_feed("--tasks", ",".join(run.tasks), f"--set=feed.buffer={FEED_BUFFER_SIZE}")
    return feed.url, feed.token

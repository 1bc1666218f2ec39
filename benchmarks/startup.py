"""Measure the duration of `--help` and `grade`, and the time from the start of `run` to its first model request."""

import json
import signal
import tempfile
import time
from pathlib import Path
from statistics import median

from funicular.infra.simulation.paced_server import PacedServer
from harness.factory import FactoryDriver


def time_command(factory, *args):
    start_time = time.monotonic()
    factory.run_command(*args)
    return time.monotonic() - start_time


def time_first_model_request(factory):
    with PacedServer(0.5) as server:
        start_time, worker = time.monotonic(), factory.start_command("run", "--student", server.url)
        while len(server.slot_intervals) < 300:
            assert worker.poll() is None, factory.log_path.read_text()
            time.sleep(0.1)
        worker.send_signal(signal.SIGTERM)
        worker.wait()
        return server.slot_intervals[0][0] - start_time


def main():
    with tempfile.TemporaryDirectory() as directory, FactoryDriver(Path(directory)) as factory:
        Path(directory, "one.jsonl").write_text(json.dumps({"reference": "1/2", "response": "It is $\\boxed{0.5}$."}))
        for args in (["--help"], ["run", "--help"], ["grade", "one.jsonl"]):
            print(f"{' '.join(args)}: {median(time_command(factory, *args) for _ in range(7)):.2f} s")
        for home in ("a new home", "the same home again"):
            print(f"run, to its first model call, on {home}: {time_first_model_request(factory):.1f} s")


if __name__ == "__main__":
    main()

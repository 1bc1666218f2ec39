"""Measure the cost of a SIGKILL at the default concurrency: repeated requests, and the time until work resumes.

The student is simulated, with log-normal latency. The local broker stops with the killed worker.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

from funicular.infra.simulation.paced_server import PacedServer
from harness.factory import FactoryDriver, wait_until

SLOTS = 256


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=3)
    parser.add_argument("--median-s", type=float, default=2.0)
    args = parser.parse_args()
    request_counts = Counter()
    with (
        tempfile.TemporaryDirectory() as directory,
        FactoryDriver(Path(directory)) as factory,
        PacedServer(args.median_s, SLOTS) as server,
    ):
        server.intercept = lambda body: request_counts.update([body["seed"]])  # the seed identifies a request
        command = ("run", "--student", server.url, "--set", "steer.routing=random")
        worker = factory.start_command(*command)
        wait_until(lambda: server.request_count > 4 * SLOTS)
        for _ in range(args.kills):
            wait_until(lambda: server.in_flight >= SLOTS)
            in_flight = server.in_flight
            worker.kill()
            worker.wait()
            wait_until(lambda: not server.in_flight)
            initial_count, start_time = server.request_count, time.monotonic()
            initial_repeat_count = request_counts.total() - len(request_counts)
            worker = factory.start_command(*command)
            wait_until(lambda initial_count=initial_count: server.request_count > initial_count)
            resume_s = time.monotonic() - start_time
            wait_until(lambda initial_count=initial_count: server.request_count > initial_count + 6 * SLOTS)
            repeat_count = request_counts.total() - len(request_counts) - initial_repeat_count
            print(f"{in_flight} calls in flight: {repeat_count} repeated, and work resumed after {resume_s:.1f} s")
        factory.run_command("audit")


if __name__ == "__main__":
    main()

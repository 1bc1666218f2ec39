"""Measure a worker's CPU time, peak memory and Kafka bytes on long replies, optionally against another release.

The student is simulated. Each release gets a new broker and the same seeds, which have no solutions and therefore no
children, so both store the same rows. Start-up and the broker are excluded from the CPU time.
"""

import argparse
import os
import re
import signal
import sys
import tempfile
from pathlib import Path
from random import Random
from typing import NamedTuple

import psutil

from funicular.infra.kafka.broker import LocalBroker
from funicular.infra.simulation.server import SimulatedServer
from harness import long_traffic
from harness.benchmark_factory import compose_seeds
from harness.cpu_time import get_cpu_seconds
from harness.factory import FUNICULAR_EXECUTABLE, FactoryDriver, wait_until

RUN_TIMEOUT_S = 1800


class Measurement(NamedTuple):
    row_count: int
    peak_call_count: int
    cpu_ms_per_row: float
    kafka_kb_per_row: float
    peak_memory_mb: float
    load_average: float


def measure_release(executable, seeds, extra_flags):
    rng = Random(0)
    with (
        tempfile.TemporaryDirectory() as directory,
        LocalBroker(Path(directory)) as broker,
        FactoryDriver(Path(directory), broker.address, executable=executable) as factory,
        SimulatedServer(
            long_traffic.generate_long_response, latency=lambda: rng.uniform(*long_traffic.LATENCY_RANGE_S)
        ) as server,
    ):
        worker = factory.start_command(
            *("run", factory.write_seeds(*seeds), "--student", server.url, "--attempts", long_traffic.ATTEMPT_COUNT),
            *("--set", f"student.max_tokens={long_traffic.MAX_TOKENS}"),
            *("--set", f"student.concurrency={long_traffic.CONCURRENCY}", *extra_flags),
        )

        def wait_while_running(condition):
            wait_until(lambda: worker.poll() is not None or condition(), RUN_TIMEOUT_S)
            if worker.poll() is not None:
                sys.exit(f"{executable} exited with: {factory.log_path.read_text().splitlines()[-1]}")

        wait_while_running(lambda: server.in_flight > 1)
        startup_cpu_s = get_cpu_seconds(worker.pid)
        wait_while_running(lambda: "Waiting for `funicular ingest`" in factory.log_path.read_text())
        cpu_s, peak_memory_bytes = get_cpu_seconds(worker.pid) - startup_cpu_s, read_peak_memory(worker.pid)
        worker.send_signal(signal.SIGTERM)
        worker.wait(120)

        row_count = len(factory.lake.read_arrow("problems", ["id"]))
        responses = (response for (response,) in factory.lake.read_values("attempts", ["response"]))
        assert sum(map(long_traffic.is_response_intact, responses)) == row_count * long_traffic.ATTEMPT_COUNT
        segments = broker.directory.glob("data/[!_]*/*.log")  # the names of Kafka's own topics start with "_"
        return Measurement(
            row_count=row_count,
            peak_call_count=server.peak_in_flight,
            cpu_ms_per_row=cpu_s * 1e3 / row_count,
            kafka_kb_per_row=sum(segment.stat().st_size for segment in segments) / 1e3 / row_count,
            peak_memory_mb=peak_memory_bytes / 1e6,
            load_average=os.getloadavg()[0],
        )


def read_peak_memory(pid):
    """Return the sum of the peak resident bytes of the process `pid` and its descendants."""
    pids = [pid, *(process.pid for process in psutil.Process(pid).children(recursive=True))]
    peaks_kb = (re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()) for pid in pids)
    return sum(int(peak_kb) << 10 for matches in peaks_kb for peak_kb in matches)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=os.path.abspath, help="The `funicular` executable of another release")
    parser.add_argument("--rows", type=int, default=400)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="A setting for both releases")
    args = parser.parse_args()
    seeds = [{"statement": seed.statement, "answer": seed.answer} for seed in compose_seeds(args.rows)]
    extra_flags = [f"--set={setting}" for setting in args.set]
    print("release    rows  calls in flight  CPU ms/row  Kafka kB/row  peak MB  load average")
    measurements = []
    for name, executable in (("current", FUNICULAR_EXECUTABLE), ("baseline", args.baseline)):
        if executable:
            measurements.append(measure_release(executable, seeds, extra_flags))
            print("{:9} {:5} {:16} {:11.1f} {:13.0f} {:8.0f} {:13.1f}".format(name, *measurements[-1]), flush=True)
    if args.baseline:
        current, baseline = measurements
        print(f"CPU time: {current.cpu_ms_per_row / baseline.cpu_ms_per_row:.2f} of the baseline's")
        print(f"Kafka bytes: {current.kafka_kb_per_row / baseline.kafka_kb_per_row:.2f} of the baseline's")


if __name__ == "__main__":
    main()

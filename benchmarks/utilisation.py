"""Measure the slot utilisation of a simulated server, under the factory with default settings or a baseline library.

The factory runs once for each seed file and each pass rate of the simulated student.
"""

import argparse
import tempfile
import time
from pathlib import Path
from random import Random
from typing import NamedTuple

from funicular.infra.kafka.broker import LocalBroker
from funicular.infra.simulation.paced_server import PacedServer
from harness.baselines import BASELINE_PACKAGES, run_baseline
from harness.cpu_time import get_cpu_seconds
from harness.factory import FactoryDriver

WARM_UP_S = 10  # after the first request
DRAIN_S = 25  # before a baseline's last response; the slowest request takes 20 times the median
START_TIMEOUT_S = 120


class Measurement(NamedTuple):
    utilisation: float
    final_utilisation: float  # over the last third of the measured period, to show a decline
    request_count: int
    cpu_s: float
    rejected_share: float | None = None


def summarize_period(server, start, end, cpu_s):
    request_count = sum(started_at < end for started_at, _ in server.slot_intervals)
    final_utilisation = server.compute_utilisation(end - (end - start) / 3, end)
    return Measurement(server.compute_utilisation(start, end), final_utilisation, request_count, cpu_s)


def add_correct_answers(server, problems, pass_rate):
    """Make `server` append the correct answer to the fraction `pass_rate` of its responses."""
    generate_wrong_response = server.respond

    def generate_response(messages, seed, index):
        response = generate_wrong_response(messages, seed, index)
        if messages[-1]["content"] == "Hi" or Random(f"{seed} {index}").random() >= pass_rate:
            return response
        answer = problems.wait_for_problem(messages[-1]["content"])["answer"]
        return f"{response.rpartition('\n')[0]}\nThe answer is $\\boxed{{{answer}}}$."

    server.respond = generate_response


def measure_factory(seed_path, pass_rate, median_s, duration_s):
    """Run `funicular run SEEDS --student URL` for `duration_s` after its first request, and then kill it."""
    with (
        tempfile.TemporaryDirectory() as directory,
        LocalBroker(Path(directory)) as broker,
        FactoryDriver(Path(directory), broker.address) as factory,
    ):
        server = factory.enter_context(PacedServer(median_s))
        add_correct_answers(server, factory.read_ranked_problems(), pass_rate)
        worker = factory.start_command("run", *([seed_path.resolve()] if seed_path else []), "--student", server.url)

        def wait_for_time(get_deadline):
            while time.monotonic() < get_deadline():
                assert worker.poll() is None, factory.log_path.read_text()
                time.sleep(0.2)

        start_deadline = time.monotonic() + START_TIMEOUT_S
        wait_for_time(lambda: 0 if len(server.slot_intervals) > 1 else start_deadline)  # the first is a health probe
        first_request_at = server.slot_intervals[1][0]
        initial_cpu_s = get_cpu_seconds(worker.pid) + get_cpu_seconds(broker.pid)
        wait_for_time(lambda: first_request_at + duration_s)
        cpu_s = get_cpu_seconds(worker.pid) + get_cpu_seconds(broker.pid) - initial_cpu_s
        measurement = summarize_period(server, first_request_at + WARM_UP_S, first_request_at + duration_s, cpu_s)
        rejected_count, row_count = (len(factory.lake.read_arrow(name, ["id"])) for name in ("rejects", "problems"))
        return measurement._replace(rejected_share=rejected_count / (rejected_count + row_count))


def measure_baseline(client, median_s, duration_s):
    with PacedServer(median_s) as server:
        cpu_s = run_baseline(client, server, round(duration_s * server.max_requests_per_s))
    start, end = server.active_period
    measurement = summarize_period(server, start + WARM_UP_S, end - DRAIN_S, cpu_s)
    return measurement._replace(request_count=len(server.slot_intervals))


def print_row(client, pass_rate, measurement):
    shares = (pass_rate, measurement.utilisation, measurement.final_utilisation, measurement.rejected_share)
    cells = ["" if share is None else f"{share:.1%}" for share in shares]
    cpu_cell = f"{measurement.cpu_s * 1000 / measurement.request_count:.2f}"
    print(f"| {client} | {' | '.join(cells)} | {measurement.request_count:,} | {cpu_cell} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="Seed files (default: the default seeds)")
    parser.add_argument("--pass-rates", type=float, nargs="+", default=[0.05, 0.5, 0.95])
    parser.add_argument("--seconds", type=float, default=50, help="Duration of each run after its first request")
    parser.add_argument("--median-s", type=float, default=1)
    parser.add_argument("--baselines", nargs="+", choices=BASELINE_PACKAGES, default=[])
    args = parser.parse_args()
    print("| Client | Pass rate | Utilisation | Last third | Rejected | Calls | CPU s per 1,000 calls |")
    print("|---" * 7 + "|")
    for path in args.files or [None]:
        for pass_rate in args.pass_rates:
            measurement = measure_factory(path, pass_rate, args.median_s, args.seconds)
            print_row(f"Funicular on {path.name if path else 'the default seeds'}", pass_rate, measurement)
    for client in args.baselines:
        print_row(client, None, measure_baseline(client, args.median_s, args.seconds))


if __name__ == "__main__":
    main()

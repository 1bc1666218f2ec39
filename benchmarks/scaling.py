"""Measure rows per second with one worker and with four, when each worker's request concurrency is the bottleneck."""

import argparse
import time

from funicular.infra.simulation.paced_server import PacedServer
from harness.benchmark_factory import BenchmarkFactory, compute_row_rate

REBALANCE_WAIT_S = 15  # for the consumer groups to reassign their partitions


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--concurrency", type=int, default=16, help="Concurrent requests per worker")
    parser.add_argument("--median-s", type=float, default=0.5)
    parser.add_argument("--seconds", type=float, default=60, help="Duration of each measurement")
    args = parser.parse_args()
    workers, rates = [], []
    with BenchmarkFactory(seed_count=0) as factory, PacedServer(args.median_s) as server:
        for worker_count in (1, 4):
            while len(workers) < worker_count:
                workers.append(factory.start_worker(server, "--set", f"student.concurrency={args.concurrency}"))
            time.sleep(REBALANCE_WAIT_S + 2 * worker_count)
            start_timestamp, start_time = time.time(), time.monotonic()
            time.sleep(args.seconds)
            rates.append(compute_row_rate([commit for commit in factory.read_commits() if commit[0] > start_timestamp]))
            utilisation = (
                server.compute_utilisation(start_time, start_time + args.seconds)
                * server.slots
                / (worker_count * args.concurrency)
            )
            print(
                f"{worker_count}: {rates[-1]:.1f} rows a second, with {utilisation:.1%} of the request slots busy",
                flush=True,
            )
        factory.stop_workers(*workers)
    print(f"Four workers commit {rates[1] / rates[0]:.2f} times the rows of one")


if __name__ == "__main__":
    main()

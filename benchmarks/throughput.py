"""Measure rows per second as the table grows, with the exact engine and a simulated student with no latency."""

import argparse

from funicular.infra.simulation.paced_server import PacedServer
from harness.benchmark_factory import BenchmarkFactory, compute_row_rate
from harness.cpu_time import get_cpu_seconds, get_exited_children_cpu_seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5000, help="The smaller table size, and the window width")
    parser.add_argument("--times", type=int, default=10, help="The ratio of the larger table size to the smaller")
    parser.add_argument("--workers", type=int, default=2, help="Worker processes; each can use one core")
    args = parser.parse_args()
    with BenchmarkFactory() as factory, PacedServer(0) as server:
        initial_cpu_s, initial_broker_cpu_s = get_exited_children_cpu_seconds(), get_cpu_seconds(factory.broker_pid)
        workers = [factory.start_worker(server, "--rows", args.rows * (args.times + 1)) for _ in range(args.workers)]
        assert not any(worker.wait() for worker in workers), factory.log_path.read_text()
        worker_cpu_s = get_exited_children_cpu_seconds() - initial_cpu_s
        broker_cpu_s = get_cpu_seconds(factory.broker_pid) - initial_broker_cpu_s
        commits = factory.read_commits()
        for size in (args.rows, args.rows * args.times):
            window = [commit for commit in commits if abs(commit[1] - size) <= args.rows / 2]
            print(f"Around {size:,} rows: {compute_row_rate(window):.0f} rows a second")
        worker_ms, broker_ms = (1000 * cpu_s / commits[-1][1] for cpu_s in (worker_cpu_s, broker_cpu_s))
        print(f"CPU ms for a row: {worker_ms:.2f} in the workers, {broker_ms:.2f} in the broker")
        print(factory.run_command("audit").stdout, end="")


if __name__ == "__main__":
    main()

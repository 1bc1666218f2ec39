"""Measure CPU seconds per 1,000 model requests, for the `solve` stage and for the baseline libraries' jobs.

The stage also reads and writes Kafka topics, grades each completion, and stores it for crash recovery. Every figure
covers a whole process, including its start-up.
"""

import argparse
import time
from statistics import median

from funicular.infra.simulation.paced_server import PacedServer
from funicular.schemas.events import Candidate, encode_event
from funicular.schemas.topics import Topic
from harness.baselines import BASELINE_PACKAGES, run_baseline
from harness.benchmark_factory import BenchmarkFactory, compose_seeds
from harness.cpu_time import get_cpu_seconds, get_exited_children_cpu_seconds

CLIENTS = ["funicular", *BASELINE_PACKAGES]


def run_solve_stage(server, request_count):
    """Return the CPU seconds that one `solve` worker uses for `request_count` problems."""
    problems = list({problem.id: problem for problem in compose_seeds(2 * request_count)}.values())[:request_count]
    with BenchmarkFactory(seed_count=0) as factory:
        cluster = factory.connect_cluster()
        cluster.write_records(Topic.RANKED, (encode_event(Candidate(problem=problem)) for problem in problems))
        initial_cpu_s, initial_broker_cpu_s = get_exited_children_cpu_seconds(), get_cpu_seconds(factory.broker_pid)
        worker = factory.start_worker(server, "--stages", "solve", "--attempts", 1)
        while server.sample_count < request_count and worker.poll() is None:
            time.sleep(0.1)
        factory.stop_workers(worker)
        worker_cpu_s = get_exited_children_cpu_seconds() - initial_cpu_s
        broker_cpu_s = get_cpu_seconds(factory.broker_pid) - initial_broker_cpu_s
        print(f"broker: {broker_cpu_s * 1000 / request_count:.2f} CPU s per 1,000 requests")
        assert sum(backlog.lag for backlog in cluster.fetch_backlog({"route": [Topic.ATTEMPTED]})) == request_count
        return worker_cpu_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=6000)
    parser.add_argument("--median-s", type=float, default=0.5)
    parser.add_argument("--clients", nargs="+", choices=CLIENTS, default=CLIENTS)
    parser.add_argument("--repeats", type=int, default=3, help="Runs are interleaved, since CPU times vary by 20%%")
    args = parser.parse_args()
    results = {client: [] for client in args.clients}
    for client in args.clients * args.repeats:
        with PacedServer(args.median_s) as server:
            if client == "funicular":
                cpu_s = run_solve_stage(server, args.calls)
            else:
                cpu_s = run_baseline(client, server, args.calls)
            results[client].append(cpu_s * 1000 / len(server.slot_intervals))
    for client, values in results.items():
        print(f"{client}: {median(values):.2f} CPU s per 1,000 requests ({min(values):.2f} to {max(values):.2f})")


if __name__ == "__main__":
    main()

"""Run the whole factory against a fast simulated student, and print its memory and lag as the table grows."""

import argparse
import time
from collections import Counter
from statistics import linear_regression

import psutil

from funicular.infra.simulation.paced_server import PacedServer
from funicular.streams.topology import INPUT_TOPICS
from harness.benchmark_factory import BenchmarkFactory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--median-s", type=float, default=0.05, help="Median latency of a completion")
    args = parser.parse_args()
    with BenchmarkFactory() as factory, PacedServer(args.median_s) as server:
        cluster, process = factory.connect_cluster(), factory.start_worker(server)
        worker, start_time, peak_lags, samples = psutil.Process(process.pid), time.monotonic(), Counter(), []
        print("minute      rows    MB  CPU s  highest lag")
        for minute in range(1, args.minutes + 1):
            minute_lags = Counter()
            while time.monotonic() < start_time + 60 * minute:
                time.sleep(3)
                current_lags = Counter()
                for partition in cluster.fetch_backlog(INPUT_TOPICS):
                    current_lags[partition.topic.value] += partition.lag * (partition.stage != "seeds")
                minute_lags |= current_lags
            peak_lags |= minute_lags
            samples.append((row_count := factory.count_generated_rows(), rss_bytes := worker.memory_info().rss))
            cpu_s, highest_lag = sum(worker.cpu_times()[:2]), minute_lags.most_common(1)
            print(f"{minute:6} {row_count:9,} {rss_bytes / 1e6:5.0f} {cpu_s:6.0f}  {highest_lag}", flush=True)
        factory.stop_workers(process)
        print(factory.run_command("audit").stdout, end="")
    print(f"Highest lag by topic: {dict(peak_lags.most_common())}")
    bytes_per_row = linear_regression(*zip(*samples[len(samples) // 2 :], strict=True)).slope
    print(f"Bytes per row over the second half: {bytes_per_row:.0f}")


if __name__ == "__main__":
    main()

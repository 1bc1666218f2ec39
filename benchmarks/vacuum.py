"""Measure the automatic vacuum and `status` on a lake whose `problems` table has a long history.

The history is written directly: one commit a second, and a compaction every 200 commits. Its oldest hour has expired.
"""

import argparse
import json
import os
import time
import uuid
from pathlib import Path

from commands import COMMAND_TEMPLATE, measure_program

from funicular.infra.lake.writer import COMMITS_PER_COMPACTION
from harness.benchmark_factory import BenchmarkFactory
from harness.synthetic_lake import build_synthetic_lake

WEEK_S = 7 * 86_400
EXPIRED_COMMIT_COUNT = 3600
PROGRAM_BY_JOB = {
    "automatic vacuum": "from funicular.infra.lake import Lake, auto_vacuum\n"
    "auto_vacuum.run_automatic_vacuum(Lake('.funicular/lake'))",
    "status": COMMAND_TEMPLATE.format(["status"]),
}


def write_history(lake, commit_count):
    """Append `commit_count` commits of empty files to `problems`. The last one removes all that remain."""
    directory, first_version = Path(lake.get_table_uri("problems")), lake.get_version("problems") + 1
    now, live_names = time.time(), []
    for path in directory.rglob("*"):
        os.utime(path, (now - 2 * WEEK_S,) * 2)
    for index in range(commit_count):
        age_s = commit_count - index if index >= EXPIRED_COMMIT_COUNT else WEEK_S + 2 * EXPIRED_COMMIT_COUNT - index
        timestamp_ms, is_last = int((now - age_s) * 1000), index == commit_count - 1
        paths = [directory / f"_delta_log/{first_version + index:020}.json"]
        if is_last or (index + 1) % COMMITS_PER_COMPACTION == 0:
            fields = {"deletionTimestamp": timestamp_ms, "dataChange": False}
            actions = [{"commitInfo": {}}, *({"remove": {"path": name, **fields}} for name in live_names)]
            live_names = []
        else:
            live_names.append(name := f"part-00000-{uuid.uuid4()}-c000.snappy.parquet")
            paths.append(directory / name)
            paths[-1].touch()
            fields = {"partitionValues": {}, "size": 0, "modificationTime": timestamp_ms, "dataChange": True}
            actions = [{"add": {"path": name, **fields}}]
        paths[0].write_text("\n".join(map(json.dumps, actions)))
        for path in paths:
            os.utime(path, (timestamp_ms / 1000,) * 2)
        if is_last or index == EXPIRED_COMMIT_COUNT - 1:
            lake.open_table("problems").create_checkpoint()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, nargs="+", default=[4000, 90_000])
    args = parser.parse_args()
    print("| Commits | Job | Seconds | CPU s | Peak MB | Files left | Newest log checkpoint MB |\n" + "|---" * 7 + "|")
    for commit_count in args.commits:
        with BenchmarkFactory(seed_count=0) as factory:
            lake = build_synthetic_lake(factory.lake.uri, 4000)
            write_history(lake, commit_count)
            directory = Path(lake.get_table_uri("problems"))
            checkpoint_mb = max(directory.glob("_delta_log/*.parquet")).stat().st_size / 1e6
            for job, program in PROGRAM_BY_JOB.items():
                wall_s, cpu_s, peak_kb = measure_program(factory, program)
                file_count = sum(len(names) for _, _, names in directory.walk())
                cells = f"{wall_s:.1f} | {cpu_s:.1f} | {peak_kb >> 10} | {file_count:,} | {checkpoint_mb:.1f}"
                print(f"| {commit_count:,} | {job} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

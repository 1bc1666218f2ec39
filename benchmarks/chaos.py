"""Inject seeded random faults into factories on real Kafka and Delta, with a simulated student, and audit each.

Every fourth run has a three-broker cluster. As root, each home is a small separate file system, which a fault can fill.
Each run's result is saved, so repeating the command resumes the benchmark.
"""

import argparse
import json
import os
import shutil
import signal
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from statistics import median

from harness import faults
from harness.deployment import Deployment

MAX_RESUME_S = 60  # from the end of a fault to the next stored row


def run_scenario(seed, args):
    """Run one factory with the faults that the random `seed` selects. Return the result, or a saved earlier one."""
    directory, result_path = args.out / f"run{seed}", args.out / f"run{seed}.json"
    if result_path.exists():
        return json.loads(result_path.read_text())
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    rng, result = Random(seed), {"seed": seed, "faults": [], "resume_s": [], "recovery_s": [], "violations": {}}
    disk_mb = (10_240 if args.long_replies else 1024) if os.geteuid() == 0 else None
    with Deployment(
        directory, rng, is_replicated=seed % 4 == 3, disk_mb=disk_mb, has_long_replies=args.long_replies
    ) as deployment:
        fault_weights = faults.get_fault_weights(deployment)
        try:
            deployment.wait_for_recovery()
            for fault_number, fault in enumerate(
                rng.choices(list(fault_weights), list(fault_weights.values()), k=args.faults), 1
            ):
                print(
                    f"run {seed}, fault {fault_number}, {deployment.count_generated_rows():,} rows: {fault.__name__}",
                    file=sys.stderr,
                )
                deployment.record_row_ids()
                result["faults"].append(fault.__name__)
                fault(deployment)
                result["resume_s"].append(round(deployment.wait_for_new_row(), 1))
                min_row_count = args.rows * fault_number // args.faults
                # A backlog of long replies takes two minutes and over a gigabyte, so the next fault interrupts it.
                if args.long_replies and fault_number < args.faults:
                    deployment.wait_for_rows(min_row_count)
                else:
                    result["recovery_s"].append(round(deployment.wait_for_recovery(min_row_count), 1))
            result["violations"] = deployment.count_violations()
            if deployment.count_dead_letters() < deployment.poison_event_count:
                result["violations"]["invalid event missing from dead letters"] = 1
            for worker in list(deployment.workers):
                deployment.stop_worker(worker, signal.SIGTERM)
            result["violations"] |= deployment.count_violations()
        except Exception:  # a failed run must not stop the other runs
            traceback.print_exc()
            result["violations"]["stall or unclean exit"] = 1
        if result["violations"] and deployment.disk_mb:  # the file system is unmounted when the run ends
            shutil.copytree(deployment.home, directory / "home_copy", ignore=shutil.ignore_patterns("*.tmp"))
        result |= {"rows": deployment.count_generated_rows(), "exits": deployment.exit_counts}
    result_path.write_text(json.dumps(result))
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--faults", type=int, default=20, help="Faults per run")
    parser.add_argument("--rows", type=int, help="Rows that each run must reach: 10,000, or 1,000 with --long-replies")
    parser.add_argument("--long-replies", action="store_true", help="256 calls in flight, each for 8 long replies")
    parser.add_argument("--seed", type=int, default=0, help="Random seed of the first run")
    parser.add_argument("--jobs", type=int, default=2, help="Concurrent runs")
    parser.add_argument("--out", type=lambda path: Path(path).resolve())
    args = parser.parse_args()
    args.rows = args.rows or (1000 if args.long_replies else 10_000)
    args.out = args.out or Path(".results", "chaos_long_replies" if args.long_replies else "chaos").resolve()
    with ProcessPoolExecutor(args.jobs) as pool:
        results = list(pool.map(run_scenario, range(args.seed, args.seed + args.runs), [args] * args.runs))
    fault_counts = Counter(name for result in results for name in result["faults"])
    violations = sum((Counter(result["violations"]) for result in results), Counter())
    print(
        f"{fault_counts.total()} faults over {sum(result['rows'] for result in results):,} rows in {len(results)} runs"
    )
    for name, count in fault_counts.most_common():
        print(f"  {count:4} {name.replace('_', ' ')}")
    for cause, count in sum((Counter(result["exits"]) for result in results), Counter()).most_common():
        print(f"A worker exited unexpectedly {count} times with: {cause}")
    if resume_times_s := [resume_s for result in results for resume_s in result["resume_s"]]:
        print(f"Time to the next stored row: median {median(resume_times_s):.0f} s, max {max(resume_times_s):.0f} s")
    violations += {f"resume slower than {MAX_RESUME_S} s": sum(resume_s > MAX_RESUME_S for resume_s in resume_times_s)}
    print(f"Violations: {dict(violations)}" if violations else "0 lost, 0 duplicated, 0 orphans, 0 stalls")
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())

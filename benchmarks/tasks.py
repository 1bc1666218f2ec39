"""Measure each task's generation time, best constant guess and variety. Exit 1 if a task misses a limit.

python benchmarks/tasks.py [TASK_OR_SUBJECT...] [--samples 100] [--show COMPLEXITY...]
"""

import argparse
import statistics
import sys
import time

from funicular.processors.exact.tasks.discovery import list_builtin_tasks, load_builtin_task
from funicular.processors.exact.tasks.protocol import MAX_COMPLEXITY
from funicular.processors.exact.tasks.sampling import format_solution, sample_instance
from funicular.schemas.text import MAX_SOLUTION_CHARS, MAX_STATEMENT_CHARS
from harness.task_quality import MAX_GUESS_RATE, compute_guess_rate

GUESS_COMPLEXITIES = (3, 4, 6, 10, 20)
MAX_MILLISECONDS = {20: 50, MAX_COMPLEXITY: 1000}  # for the slowest sample, by complexity
MIN_DISTINCT_SHARE = 0.5  # of the samples at complexity 3


def time_sample(task, complexity, seed):
    """Return an instance and the CPU milliseconds that it took."""
    started_at = time.process_time()
    instance = sample_instance(task, complexity, seed)
    return instance, 1000 * (time.process_time() - started_at)


def measure_task(task, sample_count):
    """Print one row of the table, and return whether `task` is within every limit."""
    sample_counts = {0: sample_count} | dict.fromkeys(GUESS_COMPLEXITIES, sample_count) | {50: 2, MAX_COMPLEXITY: 3}
    sample_counts[20] = sample_count // 2
    instances, times = {}, {}
    for complexity, count in sample_counts.items():
        samples = [time_sample(task, complexity, seed) for seed in range(count)]
        instances[complexity], times[complexity] = zip(*samples, strict=True)
    guess_rate, guess_complexity = max(
        (compute_guess_rate(task, instances[complexity]), complexity) for complexity in GUESS_COMPLEXITIES
    )
    distinct_shares = [
        len({repr(instance.parameters) for instance in instances[complexity]}) / sample_count for complexity in (0, 3)
    ]
    word_count = statistics.median(len(instance.statement.split()) for instance in instances[20])
    failures = {
        "slow": any(max(times[complexity]) > limit for complexity, limit in MAX_MILLISECONDS.items()),
        "guessable": guess_rate > MAX_GUESS_RATE,
        "repetitive": distinct_shares[1] < MIN_DISTINCT_SHARE,
        "too long": any(
            len(instance.statement) > MAX_STATEMENT_CHARS or len(format_solution(instance)) > MAX_SOLUTION_CHARS
            for instance in instances[MAX_COMPLEXITY]
        ),
    }
    print(
        f"{task.name:34}{statistics.mean(times[20]):8.1f}{max(times[20]):8.1f}{max(times[MAX_COMPLEXITY]):9.1f}"
        f"{guess_rate:7.0%} ({guess_complexity:2}){distinct_shares[0]:8.0%}{distinct_shares[1]:6.0%}{word_count:9.0f}  "
        + ", ".join(name for name, has_failed in failures.items() if has_failed)
    )
    return not any(failures.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TASK_OR_SUBJECT")
    parser.add_argument("--samples", type=int, default=100, help="Samples per complexity")
    parser.add_argument("--show", type=int, nargs="+", metavar="COMPLEXITY", help="Print problems and measure nothing")
    args = parser.parse_args()
    subjects = list_builtin_tasks()
    if unknown_names := set(args.names) - {*subjects, *subjects.values()}:
        parser.error(f"no task or subject is named {min(unknown_names)}")
    tasks = [load_builtin_task(name) for name in subjects if not args.names or {name, subjects[name]} & {*args.names}]
    if args.show:
        for task in tasks:
            for complexity in args.show:
                instance = sample_instance(task, complexity, 0)
                print(f"== {task.name}, complexity {complexity}\n{instance.statement}\n--\n{format_solution(instance)}")
        return 0
    print(f"{'':34}{'ms at 20':>16}{'at 100':>9}{'best guess':>12}{'distinct at':>14}{'words':>9}")
    print(f"{'task':34}{'mean':>8}{'max':>8}{'max':>9}{'(complexity)':>13}{0:7}{3:6}{'at 20':>9}")
    results = [measure_task(task, args.samples) for task in tasks]
    print(f"{sum(results)} of {len(results)} tasks are within every limit")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

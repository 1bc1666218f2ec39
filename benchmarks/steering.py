"""Measure how steering follows a simulated student that passes everything, and one whose ability grows tenfold.

The planner, engines, screen, grader and router are real, and run in one process with no broker or lake.
"""

import argparse
import asyncio
from collections import Counter
from statistics import median

from funicular.cli.seed_files import SeedFiles
from funicular.processors.curriculum.rating import estimate_difficulty
from funicular.processors.exact.tasks.problems import create_task_seeds
from funicular.processors.exact.tasks.registry import select_tasks
from funicular.schemas.settings import SeedSettings
from harness.simulated_learner import SimulatedLearner, SimulatedLoop, compute_learnable_share, count_rows

ROUND_COUNT = 20
UNLIMITED_CAPACITY = 1e9
GROWTH_FACTOR = 10


class GrowingLearner(SimulatedLearner):
    """A student whose capacity grows by `GROWTH_FACTOR` from the first round to the last, whatever it is taught."""

    def train_checkpoint(self, problems, checkpoint_name):
        self.capacity *= GROWTH_FACTOR ** (1 / (ROUND_COUNT - 1))
        self.name = checkpoint_name


def read_seeds(path):
    """Return the seeds in `path`, or the default seeds of `funicular run` if it is None."""
    if path:
        return list(SeedFiles([path], SeedSettings()))
    return [*SeedFiles.from_starter_set(), *create_task_seeds(select_tasks(["all"]), (0,))]


def get_row_kind(row):
    return "task" if row.task else row.strategy if row.strategy in ("hint", "compose") else "graph"


def print_round(results):
    """Print the table row of the last of `results`."""
    result = results[-1]
    complexities = [row.complexity for row in result.rows if row.task]
    cells = (
        f"{count_rows(results):,}",
        f"{result.capacity:.2f}" if result.capacity < UNLIMITED_CAPACITY else "unlimited",
        f"{median(map(estimate_difficulty, result.rows)):.2f}" if result.rows else "",
        f"{median(complexities):g}" if complexities else "",
        f"{compute_learnable_share([result]):.0%}",
        ", ".join(f"{kind} {count}" for kind, count in Counter(map(get_row_kind, result.rows)).most_common()),
    )
    print(f"| {' | '.join(cells)} |", flush=True)


def print_totals(results, rejection_counts):
    rows = [row for result in results for row in result.rows]
    task_counts, subject_counts = Counter(row.task for row in rows if row.task), Counter(row.subject for row in rows)
    print(f"\nIn the band: {compute_learnable_share(results):.1%} of {len(rows):,} rows.")
    print(f"Rejected: {', '.join(f'{reason} {count:,}' for reason, count in rejection_counts.most_common())}.")
    print(f"Tasks: {len(task_counts)}; the largest has {max(task_counts.values(), default=0) / len(rows):.1%} of rows.")
    print(f"Subjects: {', '.join(f'{name} {count / len(rows):.0%}' for name, count in subject_counts.most_common())}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="A seed file (default: the default seeds, with every built-in task)")
    parser.add_argument("--students", nargs="+", choices=("perfect", "growing"), default=["perfect", "growing"])
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--capacity", type=float, default=0.5, help="The growing student's initial capacity")
    parser.add_argument("--in-flight", type=int, default=500, help="Requests made before any of their results is known")
    args = parser.parse_args()
    students = {
        "perfect": ("A student that passes everything", SimulatedLearner(UNLIMITED_CAPACITY, 0)),
        "growing": ("A student whose ability grows tenfold", GrowingLearner(args.capacity, 0)),
    }
    for title, student in map(students.get, args.students):
        print(f"\n{title}\n\n| Rows | Capacity | Median difficulty | Median complexity | In the 20-80% band | Kinds |")
        print("|---" * 6 + "|")
        loop = SimulatedLoop(student, "both ways", 0, args.in_flight)
        results = asyncio.run(
            loop.run_rounds(read_seeds(args.file), ROUND_COUNT, args.rows // ROUND_COUNT, print_round)
        )
        print_totals(results, loop.rejection_counts)


if __name__ == "__main__":
    main()

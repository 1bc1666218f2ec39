"""Measure holdout matching and the screen's speed and memory: python benchmarks/screening.py DIRECTORY [--rows N]"""

import argparse
import random
import re
import time
from pathlib import Path

import psutil

from funicular.processors.screening import Screen
from funicular.schemas.problem import Problem
from funicular.schemas.settings.screening import ScreeningSettings
from funicular.schemas.text import compute_hash
from funicular.streams.operations.seed_loading import read_seeds

FILE_PAIRS = [
    ("gsm8k_test.jsonl", "gsm8k_train.jsonl"),
    ("gsm8k_test.jsonl", "asdiv.jsonl"),
    ("math500.jsonl", "math_train_level3to5_verl.parquet"),
    ("humaneval.jsonl", "mbpp_sanitized.json"),
]


def load_seeds(path):
    return [row for row in read_seeds(str(path)) if isinstance(row, Problem)]


def randomize_numbers(statement, rng):
    return re.sub(r"\d+", lambda _: str(rng.randint(2, 99)), statement)


def create_altered_copies(statement, rng):
    wrapped = f"Problem 7. Solve this carefully: {randomize_numbers(statement, rng)} Show your work."
    return [
        randomize_numbers(statement, rng),
        statement.upper(),
        statement.replace(" ", "\n"),
        wrapped,
        wrapped.lower(),
    ]


def measure_holdout_matching(directory, show_matches):
    rng = random.Random(0)
    for holdout_name, screened_name in FILE_PAIRS:
        holdouts = {problem.source: problem.statement for problem in load_seeds(directory / holdout_name)}
        screened_problems = load_seeds(directory / screened_name)
        screen = Screen(ScreeningSettings())
        for source, statement in holdouts.items():
            screen.add_holdout(statement, source)
        start = time.process_time()
        for problem in screened_problems:
            screen.check_problem(problem)
        seconds_per_problem = (time.process_time() - start) / len(screened_problems)
        matches = [
            (problem, source)
            for problem in screened_problems
            if (source := screen.find_holdout_match(problem.statement))
        ]
        copies = [copy for statement in holdouts.values() for copy in create_altered_copies(statement, rng)]
        detected_count = sum(screen.find_holdout_match(copy) is not None for copy in copies)
        print(
            f"{holdout_name} held out of {screened_name}: {len(matches)} of {len(screened_problems)} rejected, "
            f"{seconds_per_problem * 1e6:.0f} µs each; {detected_count} of {len(copies)} altered copies detected"
        )
        for problem, source in matches if show_matches else ():
            print(f"  - {problem.statement[:200]!r}\n    {holdouts[source][:200]!r}")


def measure_state_rebuild(directory, row_count):
    rng = random.Random(0)
    seeds = load_seeds(directory / "gsm8k_train.jsonl")
    screen, process, cpu_seconds = Screen(ScreeningSettings()), psutil.Process(), 0.0
    initial_rss = process.memory_info().rss
    for first_index in range(0, row_count, 1000):
        batch = [
            (compute_hash(n), randomize_numbers(seeds[n % len(seeds)].statement, rng))
            for n in range(first_index, first_index + 1000)
        ]
        start = time.process_time()
        for problem_id, statement in batch:
            screen.add_problem(problem_id, problem_id, statement, "parent", str(rng.randrange(1000)))
        cpu_seconds += time.process_time() - start
    bytes_per_row = (process.memory_info().rss - initial_rss) / row_count
    print(f"added {row_count:,} rows in {cpu_seconds:.0f} CPU s, {bytes_per_row:.0f} bytes each")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="the directory with the files in FILE_PAIRS")
    parser.add_argument("--rows", type=int, default=1_000_000, help="rows to add to the screen; 0 skips that part")
    parser.add_argument("--show", action="store_true", help="print each rejected problem with its holdout")
    args = parser.parse_args()
    if args.rows:
        measure_state_rebuild(args.directory, args.rows)
    measure_holdout_matching(args.directory, args.show)

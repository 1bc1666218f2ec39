"""Measure the CPU time and memory of the feed's selection policy, for 100 tasks with 30 complexities each."""

import argparse
import time
from random import Random
from statistics import median

import psutil

from funicular.processors.feed import FeedPolicy
from funicular.schemas.problem import Problem

BATCH_SIZE, STEP_COUNT = 512, 30


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=1_000_000)
    args = parser.parse_args()
    rng, policy, initial_bytes = Random(0), FeedPolicy(args.problems), psutil.Process().memory_info().rss
    for index in range(args.problems):
        fields = {"task": f"task_{index % 100}", "complexity": rng.randrange(30), "statement": "", "answer": ""}
        policy.add_problem(Problem(id=f"{index:024}", root_id="", **fields), rng.choice([None, 0, 0.5, 1]))
    selection_times, recording_times = [], []
    for step in range(STEP_COUNT):
        start_time = time.thread_time()
        problem_ids = policy.select_problems(BATCH_SIZE)
        selection_times.append((selected_time := time.thread_time()) - start_time)
        for problem_id in problem_ids:
            policy.record_group(problem_id, rng.randrange(9), 8, step)
        recording_times.append(time.thread_time() - selected_time)
    print(f"Selecting {BATCH_SIZE} of {args.problems:,}: {1000 * median(selection_times):.1f} CPU ms")
    print(f"Recording their groups: {1000 * median(recording_times):.1f} CPU ms")
    print(f"Memory: {(psutil.Process().memory_info().rss - initial_bytes) / args.problems:.0f} bytes a problem")


if __name__ == "__main__":
    main()

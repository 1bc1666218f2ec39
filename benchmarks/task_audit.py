"""Run a blind audit of the problems of built-in tasks.

    python benchmarks/task_audit.py draw DIRECTORY [--count 100] [--seed 0]
    python benchmarks/task_audit.py ladder DIRECTORY [--count 20] [--seed 0] [--complexities 2 8 20 50] [--samples 1]
    python benchmarks/task_audit.py score DIRECTORY

`draw` checks labels: it takes one problem per task, at a complexity from 0 to 20, and inverts a third of those that
have an inverse. `ladder` measures difficulty: it takes `--count` tasks at each of `--complexities`, and skips a
statement of 300 words or more. Both write DIRECTORY/statements.jsonl and DIRECTORY/key.jsonl.

The auditor reads only the statements, and writes one line for each to DIRECTORY/answers.txt: `NUMBER ANSWER`, or
`NUMBER flawed REASON` if the statement is ill-posed or badly worded.
"""

import argparse
from itertools import cycle, islice
from pathlib import Path
from random import Random

from blind import score_blind_audit, write_blind_audit

from funicular.processors.exact.tasks.engine import TaskEngine
from funicular.processors.exact.tasks.problems import generate_problems
from funicular.processors.exact.tasks.registry import select_tasks
from funicular.schemas.problem import Agent

MAX_DRAWN_COMPLEXITY = 20
MAX_LADDER_WORDS = 300
INVERSE_SHARE = 1 / 3


def draw_problems(tasks, args, rng):
    for task in islice(cycle(tasks), args.count or 100):
        problem = next(generate_problems(task, rng.randint(0, MAX_DRAWN_COMPLEXITY), 1, rng.getrandbits(32)))
        inverse = TaskEngine().rewrite_problem(Agent.REVERSE, problem, rng) if rng.random() < INVERSE_SHARE else None
        yield inverse or problem


def draw_ladder(tasks, args, rng):
    for task in tasks[: args.count or 20]:
        for complexity in args.complexities:
            problems = generate_problems(task, complexity, args.samples, rng.getrandbits(32))
            yield from (problem for problem in problems if len(problem.statement.split()) < MAX_LADDER_WORDS)


def write_sample(args):
    rng, tasks = Random(args.seed), select_tasks(["all"])
    rng.shuffle(tasks)
    problems = list((draw_problems if args.action == "draw" else draw_ladder)(tasks, args, rng))
    rng.shuffle(problems)
    write_blind_audit(args.directory, problems)


def score_sample(directory):
    """Print each failure, and then each task's passes by complexity."""
    results_by_task = {}
    for row, has_passed in score_blind_audit(directory, "complexity"):
        results_by_task.setdefault(row["task"], {}).setdefault(row["complexity"], []).append(has_passed)
    for task, results in sorted(results_by_task.items()):
        print(f"{task:34}", *(f"{key}: {sum(flags)}/{len(flags)}" for key, flags in sorted(results.items())), sep="  ")
    hard_count = sum(
        any(2 * sum(flags) < len(flags) for flags in results.values()) for results in results_by_task.values()
    )
    print(f"{hard_count} of {len(results_by_task)} tasks have a pass rate under 50% at some complexity")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("draw", "ladder", "score"))
    parser.add_argument("directory", type=Path)
    parser.add_argument("--count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--complexities", type=int, nargs="+", default=[2, 8, 20, 50])
    parser.add_argument("--samples", type=int, default=1, help="For ladder: problems per task and complexity")
    args = parser.parse_args()
    if args.action == "score":
        score_sample(args.directory)
    else:
        write_sample(args)


if __name__ == "__main__":
    main()

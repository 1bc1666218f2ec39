"""Measure the share of groups with unequal rewards that a simulated RL trainer gets from the real feed.

Without a seed file, the factory runs every built-in task. With one, it has only those seeds, and no teacher.
"""

import argparse
import time
from collections import Counter
from itertools import batched
from pathlib import Path
from random import Random
from statistics import fmean

from funicular.cli.seed_files import SeedFiles
from funicular.client import FeedClient, Rollout
from funicular.processors.text.derived_statements import split_hint
from funicular.schemas.settings import SeedSettings
from harness.benchmark_factory import BenchmarkFactory
from harness.factory import WRONG_RESPONSE
from harness.simulated_students import SeedStudent, TaskStudent

GROUP_SIZE = 8


def run_step(client, student, problem_count, step, progress, rng):
    """Return each sampled problem with whether the feed's rewards for its group were unequal."""
    problems, rollouts = client.sample_problems(problem_count), []
    for problem in problems:
        probability = student.get_pass_probability(get_statement(problem), problem.task, problem.complexity, progress)
        for _ in range(GROUP_SIZE):
            completion = f"$\\boxed{{{problem.answer}}}$" if rng.random() < probability else WRONG_RESPONSE
            rollouts.append(Rollout(problem.id, completion))
    groups = batched(client.report_rollouts(rollouts, step), GROUP_SIZE, strict=True)
    return [(problem, {0, 1} <= set(rewards)) for problem, rewards in zip(problems, groups, strict=True)]


def get_statement(problem):
    return problem.prompt[-1]["content"]


def compute_uniform_share(student, seeds, step_count):
    """Return the expected share of unequal groups if each step sampled `seeds` uniformly."""
    probabilities = (
        student.get_pass_probability(seed.statement, None, None, step / step_count)
        for step in range(0, step_count, max(1, step_count // 10))
        for seed in seeds
    )
    return fmean(1 - p**GROUP_SIZE - (1 - p) ** GROUP_SIZE for p in probabilities)


def print_results(groups):
    is_unequal = [is_unequal for _, is_unequal in groups]
    quarters = ", ".join(f"{fmean(part):.0%}" for part in batched(is_unequal, -(-len(groups) // 4), strict=False))
    print(f"Unequal rewards: {fmean(is_unequal):.1%} of {len(groups):,} groups (by quarter: {quarters})")
    counts = Counter(problem.id for problem, _ in groups)
    hinted_share = fmean(bool(split_hint(get_statement(problem))[1]) for problem, _ in groups)
    print(f"Distinct problems: {len(counts):,}, each served at most {max(counts.values())} times")
    print(f"Hinted: {hinted_share:.0%} of groups")
    if task_counts := Counter(problem.task for problem, _ in groups if problem.task):
        print(f"Tasks: {len(task_counts)}; the largest has {max(task_counts.values()) / len(groups):.1%} of groups")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="A seed file")
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--problems", type=int, default=128, help="Groups per step")
    parser.add_argument("--step-seconds", type=float, default=2, help="The pause that stands for a model update")
    args = parser.parse_args()
    seeds = list(SeedFiles([args.file], SeedSettings())) if args.file else []
    student, rng, groups = SeedStudent(seeds) if seeds else TaskStudent(), Random(0), []
    with BenchmarkFactory(seed_count=0) as factory:
        feed = factory.start_feed(*([args.file.resolve()] if args.file else ["--tasks", "all"]))
        client = FeedClient(feed.url, token=feed.token)
        for step in range(args.steps):
            groups += run_step(client, student, args.problems, step, step / args.steps, rng)
            time.sleep(args.step_seconds)
    print_results(groups)
    if seeds:
        print(f"Uniform sampling of the seeds: {compute_uniform_share(student, seeds, args.steps):.1%} expected")


if __name__ == "__main__":
    main()

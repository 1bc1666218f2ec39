"""Measures the word-problem engine on a seed file: coverage, speed, variety, and blind audits of its labels.

    python benchmarks/word_problems.py coverage SEEDS
    python benchmarks/word_problems.py draw SEEDS DIRECTORY [--per-agent 50] [--depth 1] [--seed 0]
    python benchmarks/word_problems.py score DIRECTORY

`draw` writes DIRECTORY/statements.txt, and the labels to DIRECTORY/key.jsonl. The auditor reads only the statements,
and writes a line for each to DIRECTORY/answers.txt: `NUMBER ANSWER`, or `NUMBER flawed REASON` if the statement is ill
posed or unnatural.
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from itertools import islice
from pathlib import Path

from blind import score_blind_audit

from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.exact.word_problems import WordProblemEngine
from funicular.schemas.problem import Agent, Evidence, Problem
from funicular.schemas.settings.seeds import SeedSettings
from funicular.streams.operations.seed_loading import read_seeds

ENGINE = WordProblemEngine()
AGENTS = list(BUILTIN_AGENTS)


def load_seeds(path):
    return [ENGINE.read_seed(row) for row in read_seeds(path, SeedSettings()) if isinstance(row, Problem)]


def apply_random_rewrites(problem, request_count, rng):
    for _ in range(request_count):
        problem = ENGINE.rewrite_problem(rng.choice(AGENTS), problem, rng) or problem
    return problem


def reduce_to_one_step(problem):
    """Apply `reduce` until `problem` has one step or cannot be reduced further."""
    rng = random.Random(problem.id)
    while "multi_step" in problem.skills and (child := ENGINE.rewrite_problem(Agent.REDUCE, problem, rng)):
        problem = child
    return problem


def measure_coverage(args):
    seeds = load_seeds(args.seeds)
    print(f"{len(seeds)} seeds, {sum(bool(seed.graph) for seed in seeds) / len(seeds):.1%} with a graph")
    for agent in AGENTS:
        start_time = time.process_time()
        children = [child for seed in seeds if (child := ENGINE.rewrite_problem(agent, seed, random.Random(seed.id)))]
        children_per_second = len(children) / (time.process_time() - start_time)
        derived_count = sum(child.evidence is Evidence.DERIVED for child in children)
        print(
            f"{agent:<10} {len(children) / len(seeds):.1%} of seeds have a child, "
            f"{derived_count / len(seeds):.1%} a seed-text child; {children_per_second:,.0f} children per CPU second"
        )

    rng, start_time = random.Random(0), time.process_time()
    child_count = sum(apply_random_rewrites(seed, 12, rng).depth for seed in seeds[:1000])
    children_per_second = child_count / (time.process_time() - start_time)
    print(f"random walks of 12 requests: {children_per_second:,.0f} children per CPU second")

    reduced_problems = [problem for problem in map(reduce_to_one_step, seeds) if problem.depth]
    one_step_problems = [problem for problem in reduced_problems if "multi_step" not in problem.skills]
    masked_statements = {re.sub(r"\d+", "#", problem.statement) for problem in one_step_problems}
    counts_by_depth = dict(sorted(Counter(problem.depth for problem in one_step_problems).items()))
    print(
        f"{len(one_step_problems)} of {len(reduced_problems)} reduced seeds reach one step; by depth: {counts_by_depth}"
    )
    print(f"{len(masked_statements) / len(one_step_problems):.1%} of those are distinct with their numbers masked")


def write_audit_sample(args):
    rng, seeds, sample = random.Random(args.seed), load_seeds(args.seeds), []
    for agent in AGENTS:
        shuffled_seeds = rng.sample(seeds, len(seeds))
        parents = (apply_random_rewrites(seed, rng.randrange(args.depth), rng) for seed in shuffled_seeds)
        sample += islice(
            filter(None, (ENGINE.rewrite_problem(agent, parent, rng) for parent in parents)), args.per_agent
        )
    rng.shuffle(sample)
    args.directory.mkdir(parents=True, exist_ok=True)
    statements = [f"{number}. {child.statement}\n" for number, child in enumerate(sample, 1)]
    labels = [{name: getattr(child, name) for name in ("agent", "evidence", "statement", "answer")} for child in sample]
    (args.directory / "statements.txt").write_text("".join(statements), "utf-8")
    (args.directory / "key.jsonl").write_text("".join(json.dumps(row) + "\n" for row in labels), "utf-8")
    print(f"{len(sample)} statements in {args.directory / 'statements.txt'}")


def score_audit(args):
    score_blind_audit(args.directory, "agent")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    coverage_parser = commands.add_parser("coverage")
    coverage_parser.add_argument("seeds")
    coverage_parser.set_defaults(run=measure_coverage)
    draw_parser = commands.add_parser("draw")
    draw_parser.add_argument("seeds")
    draw_parser.add_argument("directory", type=Path)
    draw_parser.add_argument("--per-agent", type=int, default=50)
    draw_parser.add_argument("--depth", type=int, default=1, help="maximum number of rewrites from a seed to a child")
    draw_parser.add_argument("--seed", type=int, default=0)
    draw_parser.set_defaults(run=write_audit_sample)
    score_parser = commands.add_parser("score")
    score_parser.add_argument("directory", type=Path)
    score_parser.set_defaults(run=score_audit)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()

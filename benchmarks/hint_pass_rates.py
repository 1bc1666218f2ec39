"""Measure a real model's pass rate against `hint_fraction`, on problems that it fails without a hint.

python benchmarks/hint_pass_rates.py SEEDS REPLIES.jsonl [--count 40] [--model SPEC]

The model attempts the first COUNT short problems that have two or more hints. It attempts each one that it fails
again with the shortest hint and with the longest. Each reply is saved when it arrives, so an interrupted run resumes.
"""

import argparse
import asyncio
from itertools import islice
from pathlib import Path
from statistics import fmean

from funicular.cli.seed_files import SeedFiles
from funicular.processors.exact.hints import create_hinted_child, list_hints
from funicular.schemas.problem import Agent
from funicular.schemas.protocols import FinishReason
from funicular.schemas.settings.seeds import SeedSettings
from harness.saved_replies import collect_replies, is_correct, load_replies

MIN_HINT_COUNT = 2
MAX_PROBLEM_WORDS = 60  # in the statement and the solution, to keep the prompts and the replies short
MAX_TOKENS = 192


def select_seeds(path, count):
    seeds = (
        seed
        for seed in SeedFiles([path], SeedSettings())
        if len(f"{seed.statement} {seed.solution}".split()) <= MAX_PROBLEM_WORDS
        and len(list_hints(seed)) >= MIN_HINT_COUNT
    )
    return list(islice(seeds, count))


def attempt_problems(problems, args):
    """Return the saved reply to each of `problems`, after sampling those that are missing."""
    asyncio.run(collect_replies(problems, args.model, args.replies, MAX_TOKENS))
    replies = load_replies(args.replies)
    return [replies[problem.id] for problem in problems]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds")
    parser.add_argument("replies", type=Path)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    args = parser.parse_args()
    seeds = select_seeds(args.seeds, args.count)
    attempts = zip(seeds, attempt_problems(seeds, args), strict=True)
    failed_seeds = [seed for seed, reply in attempts if not is_correct(seed, reply)]
    print(f"{len(failed_seeds)} of {len(seeds)} problems were failed without a hint")
    print("hint      mean hint_fraction  passed  rate  truncated")
    for name, index in (("shortest", 0), ("longest", -1)):
        children = [create_hinted_child(Agent.REDUCE, seed, list_hints(seed)[index]) for seed in failed_seeds]
        replies = attempt_problems(children, args)
        pass_count = sum(map(is_correct, children, replies, strict=True))
        truncated_count = sum(reply["finish"] == FinishReason.LENGTH for reply in replies)
        fraction = fmean(child.hint_fraction for child in children)
        print(f"{name:8}  {fraction:18.2f}  {pass_count:6}  {pass_count / len(children):4.0%}  {truncated_count:9}")


if __name__ == "__main__":
    main()

"""Measure a real model's pass rate against the predicted difficulty of operator-graph problems.

python benchmarks/operator_graph_difficulty.py REPLIES.jsonl [--model SPEC]

Each reply is saved when it arrives, so an interrupted run resumes, and a finished run is only graded again.
"""

import argparse
import asyncio
from itertools import pairwise
from pathlib import Path
from random import Random

from funicular.processors.exact.operator_graphs import SUBJECTS, OperatorGraphEngine, compose
from funicular.schemas.problem import Agent
from funicular.schemas.protocols import FinishReason
from harness.saved_replies import collect_replies, is_correct, load_replies

DIFFICULTY_BINS = list(pairwise([0.05, 0.25, 0.45, 0.75, 1.2, 2.0]))
PROBLEMS_PER_SUBJECT = 10
REVERSED_FRACTION = 0.25
MAX_TOKENS = 256


def generate_problems():
    """Return `PROBLEMS_PER_SUBJECT` problems for each subject and bin, with the bins interleaved."""
    rng, engine = Random(0), OperatorGraphEngine()
    problems_by_id = {}
    for _ in range(PROBLEMS_PER_SUBJECT):
        for subject in SUBJECTS:
            for low, high in DIFFICULTY_BINS:
                while True:
                    problem = compose(subject, rng.uniform(low, high), rng)
                    if rng.random() < REVERSED_FRACTION:
                        problem = engine.rewrite_problem(Agent.REVERSE, problem, rng)
                    if problem and low < problem.difficulty <= high and problem.id not in problems_by_id:
                        problems_by_id[problem.id] = problem
                        break
    return list(problems_by_id.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replies", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    args = parser.parse_args()
    problems = generate_problems()
    asyncio.run(collect_replies(problems, args.model, args.replies, MAX_TOKENS))
    replies = load_replies(args.replies)
    print("difficulty    problems  passed  rate  truncated")
    for low, high in DIFFICULTY_BINS:
        attempts = [(problem, replies[problem.id]) for problem in problems if low < problem.difficulty <= high]
        pass_count = sum(is_correct(problem, reply) for problem, reply in attempts)
        truncated_count = sum(reply["finish"] == FinishReason.LENGTH for _, reply in attempts)
        pass_rate = pass_count / len(attempts)
        print(f"{low:.2f} to {high:.2f}  {len(attempts):8}  {pass_count:6}  {pass_rate:4.0%}  {truncated_count:9}")


if __name__ == "__main__":
    main()

"""Run a blind audit of generated maths rows, with the same sample size for each subject.

    python benchmarks/operator_graph_audit.py draw LAKE DIRECTORY [--per-subject 30] [--seed 0]
    python benchmarks/operator_graph_audit.py walk DIRECTORY [--per-subject 30] [--seed 0]
    python benchmarks/operator_graph_audit.py score DIRECTORY

`draw` counts the rows of each subject in LAKE, and writes a sample of statements to DIRECTORY/statements.txt and their
labels to DIRECTORY/key.jsonl. `walk` samples random rewrites of the starter set instead, with equal weight per agent.

The auditor reads only the statements, and writes one line for each to DIRECTORY/answers.txt: `NUMBER ANSWER`, or
`NUMBER flawed REASON` if the statement is ill-posed or badly worded.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from random import Random

from blind import score_blind_audit
from operator_graph_speed import AGENTS, generate_rows

from funicular.infra.lake import Lake
from funicular.processors.exact.operator_graphs import SUBJECTS
from funicular.schemas.problem import Agent

COLUMNS = ["id", "subject", "agent", "strategy", "statement", "answer", "solution", "graph"]
WALK_ROW_COUNT = 2_000


def sample_lake(args):
    problems = Lake(args.lake).read_arrow("problems", COLUMNS).to_pylist()
    rows = [row for row in problems if row["agent"] != Agent.SEED]
    rows.sort(key=lambda row: row["id"])
    masked_statements = {re.sub(r"\d+", "#", row["statement"]) for row in rows}
    print(f"{len(rows)} generated rows: {dict(Counter(row['subject'] for row in rows))}")
    print(f"{len(masked_statements) / len(rows):.1%} of statements are distinct with their numbers masked")
    write_sample(rows, args)


def sample_rewrites(args):
    problems, _ = generate_rows(AGENTS, WALK_ROW_COUNT, Random(args.seed))
    write_sample([{column: getattr(problem, column) for column in COLUMNS} for problem in problems], args)


def write_sample(rows, args):
    rng, sample = Random(args.seed), []
    for subject in SUBJECTS:
        subject_rows = [row for row in rows if row["subject"] == subject]
        sample += rng.sample(subject_rows, min(args.per_subject, len(subject_rows)))
    statements = [f"{number}. {row['statement']}\n" for number, row in enumerate(sample, 1)]
    args.directory.mkdir(parents=True, exist_ok=True)
    (args.directory / "statements.txt").write_text("".join(statements), "utf-8")
    (args.directory / "key.jsonl").write_text("".join(json.dumps(row) + "\n" for row in sample), "utf-8")
    print(f"{len(sample)} statements in {args.directory / 'statements.txt'}")


def score_answers(args):
    score_blind_audit(args.directory, group_column="subject")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    subparsers = parser.add_subparsers(required=True)
    draw_parser, walk_parser, score_parser = (subparsers.add_parser(name) for name in ("draw", "walk", "score"))
    draw_parser.add_argument("lake")
    for sample_parser, handler in ((draw_parser, sample_lake), (walk_parser, sample_rewrites)):
        sample_parser.add_argument("directory", type=Path)
        sample_parser.add_argument("--per-subject", type=int, default=30)
        sample_parser.add_argument("--seed", type=int, default=0)
        sample_parser.set_defaults(handler=handler)
    score_parser.add_argument("directory", type=Path)
    score_parser.set_defaults(handler=score_answers)
    args = parser.parse_args()
    args.handler(args)


if __name__ == "__main__":
    main()

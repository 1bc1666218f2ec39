"""Run a blind audit of hinted or composed rows.

    python benchmarks/fallback_audit.py draw {hint,compose} DIRECTORY SEEDS... [--count 100] [--seed 0]
    python benchmarks/fallback_audit.py score DIRECTORY

`draw` takes parents from each seed file in turn, and from the starter set. It writes the statements to
DIRECTORY/statements.jsonl and the rows to DIRECTORY/key.jsonl. A hint is the result of 1 to 3 rewrites, and a chain has
2 to 5 problems.

The auditor reads only the statements, and writes one line for each to DIRECTORY/answers.txt: `NUMBER ANSWER`, or
`NUMBER flawed REASON` if the statement is ill-posed or badly worded.
"""

import argparse
import json
from itertools import cycle
from pathlib import Path
from random import Random

import msgspec
from blind import score_blind_audit

from funicular.cli.seed_files import SeedFiles
from funicular.processors.agents.fallbacks import write_fallback
from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.exact.composition import COMPOSE_STRATEGY, ComponentPool
from funicular.processors.exact.hints import HINT_STRATEGY
from funicular.schemas.events import RewriteRequest
from funicular.schemas.outcomes import Rejection
from funicular.schemas.problem import Agent, Engine
from funicular.schemas.settings.seeds import SeedSettings

MAX_HINT_REWRITES = 3
MAX_COMPOSE_REWRITES = 4
POOL_SEEDS_PER_FILE = 500


def rewrite_seed(seed, strategy, pool, rng):
    """Return the last row of a random sequence of rewrites, which is `seed` if the first one is refused."""
    if strategy == HINT_STRATEGY:
        agents = [Agent.REDUCE, *rng.choices([Agent.REDUCE, Agent.INCREASE], k=rng.randrange(MAX_HINT_REWRITES))]
    else:
        agents = [Agent.INCREASE] * rng.randint(1, MAX_COMPOSE_REWRITES)
    problem = seed
    for agent in agents:
        components = pool.sample_components(problem, rng.getrandbits(63)) if strategy == COMPOSE_STRATEGY else ()
        request = RewriteRequest(
            id=str(rng.random()), agent=agent, engine=Engine.EXACT, parent=problem, components=components
        )
        child = write_fallback(BUILTIN_AGENTS[agent], request)
        if isinstance(child, Rejection):
            break
        problem = child
    return problem


def draw_sample(args):
    rng, pool = Random(args.seed), ComponentPool(is_test=lambda root_id: False)
    seed_lists = [list(SeedFiles([path], SeedSettings())) for path in args.seeds] + [list(SeedFiles.from_starter_set())]
    for seeds in seed_lists:
        rng.shuffle(seeds)
        for seed in seeds[:POOL_SEEDS_PER_FILE]:
            pool.update_problem(seed, has_passed=True)
    row_iterators = [
        (row for seed in seeds if (row := rewrite_seed(seed, args.strategy, pool, rng)) is not seed)
        for seeds in seed_lists
    ]
    rows = [next(iterator) for iterator, _ in zip(cycle(row_iterators), range(args.count), strict=False)]
    rng.shuffle(rows)
    args.directory.mkdir(parents=True, exist_ok=True)
    statements = (json.dumps({"number": number, "statement": row.statement}) for number, row in enumerate(rows, 1))
    (args.directory / "statements.jsonl").write_text("".join(line + "\n" for line in statements), "utf-8")
    (args.directory / "key.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    draw_parser = commands.add_parser("draw")
    draw_parser.add_argument("strategy", choices=(HINT_STRATEGY, COMPOSE_STRATEGY))
    draw_parser.add_argument("directory", type=Path)
    draw_parser.add_argument("seeds", nargs="+")
    draw_parser.add_argument("--count", type=int, default=100)
    draw_parser.add_argument("--seed", type=int, default=0)
    draw_parser.set_defaults(run=draw_sample)
    score_parser = commands.add_parser("score")
    score_parser.add_argument("directory", type=Path)
    score_parser.set_defaults(run=lambda args: score_blind_audit(args.directory, "depth"))
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()

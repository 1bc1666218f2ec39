"""Count the seeds that get a `reduce` child and an `increase` child from `funicular preview`, with no teacher.

python benchmarks/fallback_coverage.py SEEDS...
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from funicular.cli.seed_files import SeedFiles
from funicular.schemas.problem import Agent
from funicular.schemas.settings.seeds import SeedSettings
from harness.factory import run_funicular

FALLBACK_STRATEGIES = ("hint", "compose")


def count_children(agent, path, seed_count):
    """Return the number of children by strategy. All graph rewrites count as `graph`."""
    with tempfile.TemporaryDirectory() as directory:
        result = run_funicular("preview", agent, path.resolve(), "--limit", seed_count, cwd=directory)
    strategies = (json.loads(line)["strategy"] for line in result.stdout.splitlines())
    return Counter(strategy if strategy in FALLBACK_STRATEGIES else "graph" for strategy in strategies)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="+", type=Path)
    for path in parser.parse_args().seeds:
        seed_count = sum(1 for _ in SeedFiles([str(path)], SeedSettings()))
        for agent in (Agent.REDUCE, Agent.INCREASE):
            counts = count_children(agent, path, seed_count)
            print(f"{path.name}, {agent}: {counts.total()} of {seed_count} ({counts.total() / seed_count:.1%})", counts)


if __name__ == "__main__":
    main()

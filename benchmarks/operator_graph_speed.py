"""Measure the speed of each agent on operator graphs, and the variety of the generated statements.

python benchmarks/operator_graph_speed.py
"""

import json
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from importlib import resources
from random import Random

from funicular.processors.exact.operator_graphs import OperatorGraphEngine
from funicular.processors.exact.operator_graphs.rewrites import REWRITES_BY_AGENT
from funicular.schemas.problem import Agent, Problem

ENGINE = OperatorGraphEngine()
AGENTS = list(REWRITES_BY_AGENT)
MAX_DEPTH = 12


@dataclass
class AgentStatistics:
    """Counters keyed by agent."""

    request_counts: Counter = field(default_factory=Counter)
    row_counts: Counter = field(default_factory=Counter)
    cpu_seconds: Counter = field(default_factory=Counter)


def load_starter_seeds():
    lines = (resources.files("funicular.infra") / "starter" / "subjects.jsonl").read_text().splitlines()
    seeds = (Problem.create_seed(row["question"], row["answer"], graph=row["graph"]) for row in map(json.loads, lines))
    return [ENGINE.read_seed(seed) for seed in seeds]


def generate_rows(agents, row_count, rng):
    """Apply random `agents` to random earlier rows, starting from the starter set. Return the rows and statistics."""
    parents, rows_by_id, statistics = load_starter_seeds(), {}, AgentStatistics()
    while len(rows_by_id) < row_count:
        agent, parent = rng.choice(agents), rng.choice(parents)
        start_time = time.process_time()
        child = ENGINE.rewrite_problem(agent, parent, rng)
        statistics.cpu_seconds[agent] += time.process_time() - start_time
        statistics.request_counts[agent] += 1
        if child and child.id not in rows_by_id:
            rows_by_id[child.id] = child
            statistics.row_counts[agent] += 1
            if child.depth < MAX_DEPTH:
                parents.append(child)
    return list(rows_by_id.values()), statistics


def compute_distinct_fraction(rows):
    return len({re.sub(r"-?\d+", "#", row.statement) for row in rows}) / len(rows)


def print_speed(label, row_count, request_count, cpu_seconds):
    print(f"{label:10} {row_count / cpu_seconds:27,.0f}  {row_count / request_count:23.0%}")


def main():
    _, statistics = generate_rows(AGENTS, 20_000, Random(0))
    counters = (statistics.row_counts, statistics.request_counts, statistics.cpu_seconds)
    print("agent      new problems per CPU second  requests with a new row")
    for agent in AGENTS:
        print_speed(agent, *(counter[agent] for counter in counters))
    print_speed("all", *(counter.total() for counter in counters))
    for agents in (AGENTS, [Agent.REDUCE, Agent.REVERSE], [Agent.REDUCE]):
        rows, _ = generate_rows(agents, 1_000, Random(0))
        print(f"1,000 rows by {', '.join(agents)}: {compute_distinct_fraction(rows):.0%} distinct with numbers masked")


if __name__ == "__main__":
    main()

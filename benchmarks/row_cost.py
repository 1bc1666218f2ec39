"""Measure the tokens per accepted row of a simulated teacher, with the real prompts, checks and sandbox.

python benchmarks/row_cost.py math500.jsonl
"""

import argparse
import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, cycle, islice
from random import Random

from funicular.cli.seed_files import SeedFiles
from funicular.infra.sandbox import WasmSandbox
from funicular.infra.simulation.ledger_problems import Ledger
from funicular.infra.simulation.teacher import SimulatedTeacher
from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.ranker import complete_rating
from funicular.schemas.problem import Agent, Problem
from funicular.schemas.settings import TEACHER_ROLES, Settings
from harness.teacher import RecordingModel, create_request, create_teacher

SEED_STEP_COUNT = 3  # that the simulated ranker assumes for any seed
MISS_RATES = ((0.0, 0.0), (0.1, 0.1), (0.1, 0.3))  # `tie_rate` and `wrong_direction_rate`


@dataclass(frozen=True, kw_only=True)
class PairedTeacher(SimulatedTeacher):
    """Writes the same sequence of children whatever the prompt's wording, so that two commits can be compared."""

    random_seeds: Iterator[int] = field(default_factory=count)

    def _write_problem(self, system_prompt, user_prompt, rng):
        return super()._write_problem(system_prompt, user_prompt, Random(next(self.random_seeds)))


async def measure_row_cost(model, seeds, request_count, sandbox):
    """Return the tokens by role, the number of accepted rows, and how many of those are ties from `increase`."""
    models = {role: RecordingModel(model) for role in TEACHER_ROLES}
    teacher = create_teacher(model, sandbox, **models)
    requests = ((agent, seed) for seed in cycle(seeds) for agent in BUILTIN_AGENTS)
    row_count = tie_count = 0
    for index, (agent, seed) in enumerate(islice(requests, request_count)):
        child = await teacher.generate_child(create_request(agent, seed, id=str(index)))
        if isinstance(child, Problem):
            row_count += 1
            step_count = len(Ledger.from_statement(child.statement).steps)
            tie_count += agent == Agent.INCREASE and step_count == SEED_STEP_COUNT
    return {role: model.token_count for role, model in models.items()}, row_count, tie_count


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="+")
    parser.add_argument("--requests", type=int, default=400)
    parser.add_argument("--thinking-tokens", type=int, default=2000)
    args = parser.parse_args()
    settings = Settings()
    seeds = list(map(complete_rating, islice(SeedFiles(args.seeds, settings.seeds), args.requests)))
    print("| Ties | Wrong direction | Rows | Tied `increase` rows | Tokens per row |", " | ".join(TEACHER_ROLES), "|")
    async with WasmSandbox(settings.sandbox) as sandbox:
        for tie_rate, wrong_direction_rate in MISS_RATES:
            model = PairedTeacher(
                tie_rate=tie_rate, wrong_direction_rate=wrong_direction_rate, thinking_tokens=args.thinking_tokens
            )
            tokens, row_count, tie_count = await measure_row_cost(model, seeds, args.requests, sandbox)
            cells = [f"{tie_rate:.0%}", f"{wrong_direction_rate:.0%}", str(row_count), str(tie_count)]
            cells += [f"{total / row_count:,.0f}" for total in (sum(tokens.values()), *tokens.values())]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    asyncio.run(main())

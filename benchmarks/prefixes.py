"""Measure the fraction of each kind of teacher prompt that a prefix cache would hit, with a simulated teacher."""

import asyncio
from bisect import bisect, insort
from collections import Counter
from itertools import product, takewhile
from operator import eq
from random import Random

from funicular.cli.seed_files import SeedFiles
from funicular.infra.sandbox import WasmSandbox
from funicular.infra.simulation.teacher import get_prompt_kind
from funicular.processors import ranker
from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.schemas.problem import Problem
from funicular.schemas.settings import Settings
from harness.teacher import ERROR_FREE_TEACHER, RecordingModel, create_request, create_teacher


async def record_requests():
    """Rewrite every starter seed with every agent, verify and rank each child, and return the model requests."""
    seeds = [ranker.complete_rating(ranker.parse_seed(seed)) for seed in SeedFiles.from_starter_set()]
    rng, model = Random(0), RecordingModel(ERROR_FREE_TEACHER)
    async with WasmSandbox(Settings().sandbox) as sandbox:
        teacher = create_teacher(model, sandbox)
        for seed, agent in product(seeds, BUILTIN_AGENTS):
            request = create_request(agent, seed, f"{seed.id} {agent}", examples=tuple(rng.sample(seeds, 2)))
            child = await teacher.writer.write_child(request)
            if isinstance(child, Problem) and isinstance(await teacher.verifier.verify_claim(child), Problem):
                await teacher.ranker.rank_problem(child, seed)
    return model.requests


def measure_common_prefix(first, second):
    """Return the length of the longest common prefix of two strings."""
    return sum(takewhile(bool, map(eq, first, second, strict=False)))


def main():
    sorted_prompts, cached_chars, total_chars = [], Counter(), Counter()
    for request in asyncio.run(record_requests()):
        prompt = "".join(f"<{message.role}>{message.content}" for message in request.messages)
        # The earlier prompt with the longest common prefix is adjacent in sorted order.
        index = bisect(sorted_prompts, prompt)
        neighbours = sorted_prompts[max(0, index - 1) : index + 1]
        prefix_length = max((measure_common_prefix(prompt, neighbour) for neighbour in neighbours), default=0)
        for kind in (get_prompt_kind(request.messages[0].content), "all"):
            cached_chars[kind] += prefix_length
            total_chars[kind] += len(prompt)
        insort(sorted_prompts, prompt)
    for kind, char_count in total_chars.items():
        print(f"{kind}: {cached_chars[kind] / char_count:.0%} of {char_count:,} characters")


if __name__ == "__main__":
    main()

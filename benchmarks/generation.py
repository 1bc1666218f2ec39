"""Measure the output tokens per second of the transformers backend and of `generate` with static batches.

    python benchmarks/generation.py [QUESTIONS.jsonl] [--cores 2] [--top-p 0.95]

Every method samples the same questions twice, in the same dtype, until the model's end-of-sequence token. Tokens are
counted up to and including that token, so the padding that `generate` computes does not count.
"""

import argparse
import asyncio
import json
import os
from itertools import islice
from pathlib import Path

from generation_timing import SAMPLES_PER_QUESTION, TEMPERATURE, measure_token_rates

from funicular.infra.models import ModelManager
from funicular.schemas.protocols import CompletionRequest, Message
from funicular.schemas.settings import DEFAULT_STUDENT, Settings
from funicular.schemas.settings.models import RoleSettings
from harness.runtime import call_in_runtime

DEFAULT_QUESTIONS_PATH = Path(__file__).with_name("development.jsonl")


def create_request(text, **options):
    return CompletionRequest(messages=(Message("user", text),), **options)


async def measure_backend(questions, args, results):
    settings = RoleSettings(model=args.model, temperature=TEMPERATURE, top_p=args.top_p, max_tokens=args.max_tokens)
    async with ModelManager(Settings(student=settings)) as models:
        student = await models.open_model("student")
        # The warm-up uses a different prompt, and gives every worker time to finish loading.
        for seed in range(2):
            await student.complete(create_request("Count to 500.", seed=seed, n=8, max_tokens=64))
        requests = [create_request(text, seed=seed, n=SAMPLES_PER_QUESTION) for seed, text in enumerate(questions)]
        with measure_token_rates("funicular", results) as token_counts:
            for completions in await asyncio.gather(*map(student.complete, requests)):
                token_counts += [completion.completion_tokens for completion in completions]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("questions", nargs="?", default=DEFAULT_QUESTIONS_PATH, help="JSON lines with a `question`")
    parser.add_argument("--model", default=DEFAULT_STUDENT)
    parser.add_argument("--cores", type=int, default=os.process_cpu_count())
    parser.add_argument("--top-p", type=float, default=0.95)
    parser.add_argument("--max-tokens", type=int, default=224)
    parser.add_argument("--sequences", type=int, default=256)
    parser.add_argument("--baseline-sequences", type=int, default=32, help="Minimum sequences for each batch size")
    parser.add_argument("--batch-sizes", type=int, nargs="*", default=[8, 16, 32, 64])
    parser.add_argument("--generate-batch", action="store_true", help="Also time transformers' continuous batching")
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(args.cores)
    with open(args.questions, encoding="utf-8") as lines:
        questions = [json.loads(line)["question"] for line in islice(lines, args.sequences // SAMPLES_PER_QUESTION)]

    results = {}
    print(f"{'method':28}{'samples':>9}{'mean tokens':>13}{'tokens/s':>10}{'per CPU second':>15}", flush=True)
    asyncio.run(measure_backend(questions, args, results))
    results |= call_in_runtime("torch_generation:measure_baselines", questions, args)
    wall_rate, cpu_rate = results.pop("funicular")
    best_wall_rate, best_cpu_rate = map(max, zip(*results.values(), strict=True))
    wall_speedup, cpu_speedup = wall_rate / best_wall_rate, cpu_rate / best_cpu_rate
    print(f"Speed-up over the best baseline: {wall_speedup:.1f} in wall-clock time, {cpu_speedup:.1f} in CPU time")


if __name__ == "__main__":
    main()

"""Time local generation, SFT, GRPO and the scorer beside plain transformers and TRL, on a GPU if there is one.

Needs no broker and no lake. Prompts and completions are synthetic and the GRPO reward is random, so this measures
speed and memory only. GRPO samples with transformers, as its baseline does.
"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path
from random import Random

from funicular.infra.models import ModelManager
from funicular.infra.models.gpus import detect_gpus
from funicular.schemas.protocols import CompletionRequest, Message
from funicular.schemas.settings import RoleSettings, Settings, TrainingSettings
from funicular.training.profiles import read_profiled_model
from funicular.training.runtime import call_trainer, get_trainer_process
from funicular.training.trainer_inputs import Example
from harness.runtime import call_in_runtime

WORDS = ("the", "sum", "of", "two", "primes", "is", "even", "so", "we", "divide", "each", "term", "by", "three")
SAMPLES_PER_PROMPT = 2
GRPO_PROMPT_COUNT = 6


def generate_text(word_count, seed):
    return " ".join(Random(seed).choices(WORDS, k=word_count))


async def measure_local_backend(settings, prompts):
    async with ModelManager(settings) as models:
        student = await models.open_model("student")
        await student.complete(CompletionRequest(messages=prompts[0], seed=0, max_tokens=8))
        start_time = time.monotonic()
        requests = (
            CompletionRequest(messages=prompt, seed=seed, n=SAMPLES_PER_PROMPT) for seed, prompt in enumerate(prompts)
        )
        results = await asyncio.gather(*map(student.complete, requests))
        token_count = sum(completion.completion_tokens for completions in results for completion in completions)
        metrics = {"tokens_per_s": round(token_count / (time.monotonic() - start_time))}
        if gpus := detect_gpus():  # includes the cache, which the backend allocates at start-up
            metrics["used_memory_gib"] = round(gpus[0].memory_gib - gpus[0].free_gib, 1)
        return metrics


def compare_generation(settings, model, prompts, _):
    yield "Funicular", asyncio.run(measure_local_backend(settings, prompts))
    arguments = model, prompts * SAMPLES_PER_PROMPT, settings.student.max_tokens
    yield "generate", call_baseline(settings, "measure_generate", *arguments)


def compare_sft(settings, model, prompts, directory):
    token_count = settings.student.max_tokens
    examples = [Example(prompt, "three", generate_text(token_count, -seed)) for seed, prompt in enumerate(prompts)]
    yield "Funicular", call_trainer(settings, "sft:train_sft", model, examples, settings.training, directory)[1]
    yield "TRL", call_baseline(settings, "measure_sft", model, examples, settings.training, directory / "baseline")


def compare_grpo(settings, model, prompts, directory):
    def sample_rewards(indexes, completions):
        return [Random(position).random() for position in range(len(completions))]

    prompts, limits = prompts[:GRPO_PROMPT_COUNT], (settings.student.max_tokens, settings.training)
    yield "Funicular", call_trainer(settings, "grpo:train_grpo", model, prompts, sample_rewards, *limits, directory)[1]
    yield "TRL", call_baseline(settings, "measure_grpo", model, prompts, *limits, directory / "baseline")


def compare_scorer(settings, model, prompts, directory):
    yield "Funicular", call_baseline(settings, "measure_scorer", model, prompts, directory)


def call_baseline(settings, function_name, *arguments):
    return call_in_runtime(f"torch_baselines:{function_name}", *arguments, settings=settings)


WORKLOADS = {"generation": compare_generation, "sft": compare_sft, "grpo": compare_grpo, "scorer": compare_scorer}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="A transformers name or directory")
    parser.add_argument("--create", action="store_true", help="First write random Qwen3-8B-shaped weights to MODEL")
    parser.add_argument("--workloads", nargs="*", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--runtime", help="An existing environment to use as the model runtime")
    parser.add_argument("--prompts", type=int, default=64)
    parser.add_argument("--reply-tokens", type=int, default=512)
    parser.add_argument("--no-lora", dest="lora", action="store_false")
    args = parser.parse_args()
    student = RoleSettings(model=args.model, max_tokens=args.reply_tokens)
    settings = Settings(runtime=args.runtime, student=student, training=TrainingSettings(lora=args.lora))
    if args.create:
        call_baseline(settings, "save_random_qwen3", args.model, WORDS)
    model = read_profiled_model(settings, "student", args.model)
    prompts = [(Message("user", generate_text(100, seed)),) for seed in range(args.prompts)]
    for workload in args.workloads:
        get_trainer_process(settings).close()  # releases the GPU memory of the previous workload
        with tempfile.TemporaryDirectory() as directory:
            for name, metrics in WORKLOADS[workload](settings, model, prompts, Path(directory)):
                print(f"{workload}, {name}: {metrics}", flush=True)


if __name__ == "__main__":
    main()

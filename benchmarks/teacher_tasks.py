"""Measure the tasks that a model with no API writes, by exchanging files with it in rounds.

    python benchmarks/teacher_tasks.py write DIRECTORY FILE:COUNT[:MIN_LEVEL]...
    python benchmarks/teacher_tasks.py plant DIRECTORY
    python benchmarks/task_audit.py score DIRECTORY/audit

Each run advances as far as its replies allow, and writes new prompts to DIRECTORY/ACTION/pending/ROLE/prompts.txt.
Have a separate context answer each of those files, and repeat the command until it exits 0.

`write` has a task written from each seed and admitted, and draws its rows. It reports the share admitted and the tokens
per row against directly written rows. Once every task is finished, it writes DIRECTORY/tasks.jsonl and the rows of a
blind audit. `plant` has bugs planted in those tasks, and runs the same checks on each variant with new replies.
"""

import argparse
import asyncio
import itertools
import sys
from collections import Counter
from pathlib import Path
from random import Random

import msgspec
from blind import write_blind_audit

from funicular.infra.sandbox import WasmSandbox
from funicular.processors.ranker import complete_rating
from funicular.schemas.problem import Problem
from funicular.schemas.settings.sandbox import SandboxSettings
from funicular.schemas.teacher_tasks import AdmittedTask
from funicular.streams.operations.seed_loading import read_seeds
from harness.batch_relay import BatchRelay, CachedSandbox, ReplyPendingError
from harness.planted_bugs import BUG_KINDS, plant_bug
from harness.task_trial import Trial
from harness.teacher import SEED

PENDING = object()
PENDING_EXIT_CODE = 3


def sample_seeds(argument):
    """Return a deterministic sample for FILE:COUNT, or for FILE:COUNT:MIN_LEVEL with the level in the file's scale."""
    path, count, *min_level = argument.split(":")
    rows = list(read_seeds(path))
    if min_level:
        levels = [msgspec.json.decode(line)["level"] for line in Path(path).read_bytes().splitlines()]
        rows = [row for row, level in zip(rows, levels, strict=True) if level >= int(min_level[0])]
    seeds = [complete_rating(row) for row in rows if isinstance(row, Problem)]
    return Random(0).sample(seeds, int(count))


async def run_jobs(coroutines):
    """Return the result of each of `coroutines`, or `PENDING`."""

    async def run_job(coroutine):
        try:
            return await coroutine
        except ReplyPendingError:
            return PENDING

    return await asyncio.gather(*map(run_job, coroutines))


def describe_outcome(result):
    if result.rejection:
        return f"rejected as {result.rejection.reason}: {result.rejection.detail[:300]}"
    if result.withdrawal:
        return f"withdrawn during use: {result.withdrawal[:300]}"
    return f"admitted up to complexity {result.task.max_complexity}, {len(result.rows)} rows"


async def write_tasks(trial, args):
    samples = [sample_seeds(argument) for argument in args.seeds]
    seeds = [seed for group in itertools.zip_longest(*samples) for seed in group if seed]
    results = await run_jobs(map(trial.run_task, seeds))
    direct_results = await run_jobs(map(trial.run_direct_row, seeds[: args.direct]))
    for seed, result in zip(seeds, results, strict=True):
        print(f"{seed.source}: {'pending' if result is PENDING else describe_outcome(result)}")
    if PENDING in results:
        return
    admitted_count = sum(result.task is not None for result in results)
    rows = [row for result in results for row in result.rows]
    tasks = [result.task for result in results if result.rows]
    print(f"\nAdmitted {admitted_count} of {len(seeds)} tasks; {admitted_count - len(tasks)} were later withdrawn")
    (args.directory / "tasks.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(tasks))
    if not (args.directory / "audit").exists():  # an audit in progress keeps its rows
        write_blind_audit(args.directory / "audit", Random(0).sample(rows, min(args.audit_rows, len(rows))))
    token_counts = sum((result.token_counts for result in results), Counter())
    task_row_tokens = token_counts.total() / max(1, len(rows))
    print(f"Tokens of all {len(seeds)} tasks, rejected ones included: {dict(token_counts)}")
    print(f"{len(rows)} rows, at {task_row_tokens:.1f} tokens each")
    if PENDING not in direct_results and (accepted_count := sum(is_accepted for _, is_accepted in direct_results)):
        direct_tokens = sum(token_count for token_count, _ in direct_results) / accepted_count
        print(f"Direct rows: {accepted_count} of {len(direct_results)} accepted, at {direct_tokens:.0f} tokens each")
        print(f"A direct row costs {direct_tokens / task_row_tokens:.1f} times a task's row")


async def plant_bugs(trial, args):
    tasks = msgspec.json.Decoder(AdmittedTask).decode_lines((args.directory / "tasks.jsonl").read_bytes())

    async def check_variant(index):
        # Variants of one task go to different directories, so that no checker can compare them.
        repetition, task_index = divmod(index, len(tasks))
        kind = list(BUG_KINDS)[(task_index + repetition) % len(BUG_KINDS)]
        if (variant := await plant_bug(trial, tasks[task_index], kind, index)) is None:
            return None
        draft, description = variant
        return kind, description, await trial.check_draft(draft, SEED, index, f"{{}}_{repetition + 1}")

    outcomes = await run_jobs(map(check_variant, range(args.variants)))
    counts = Counter()
    for number, outcome in enumerate(outcomes, 1):
        if outcome not in (None, PENDING):
            kind, description, result = outcome
            print(f"{number}. {kind}: {description}\n    {describe_outcome(result)}")
            status = "withdrawn" if result.withdrawal else "missed"
            counts[kind, result.rejection.reason.value if result.rejection else status] += 1
    missed_count = sum(count for (_, outcome), count in counts.items() if outcome == "missed")
    print(f"\nCaught {counts.total() - missed_count} of {counts.total()} variants: {dict(sorted(counts.items()))}")
    print(f"{outcomes.count(PENDING)} are pending, and {outcomes.count(None)} could not be planted")


async def run_round(args):
    relay = BatchRelay(args.directory / args.action)
    async with WasmSandbox(SandboxSettings()) as sandbox:
        trial = Trial(relay, CachedSandbox(sandbox, args.directory / "sandbox.jsonl"), args.rows)
        await (write_tasks if args.action == "write" else plant_bugs)(trial, args)
    prompt_counts = relay.write_prompts()
    for directory, count in prompt_counts.items():
        print(f"Pending: {count} prompts in {directory}")
    return PENDING_EXIT_CODE if prompt_counts else 0


def parse_arguments(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("write", "plant"))
    parser.add_argument("directory", type=Path)
    parser.add_argument("seeds", nargs="*", metavar="FILE:COUNT[:MIN_LEVEL]")
    parser.add_argument("--rows", type=int, default=100, help="rows to draw from each task")
    parser.add_argument("--direct", type=int, default=12, help="seeds from which one row is also written directly")
    parser.add_argument("--audit-rows", type=int, default=200)
    parser.add_argument("--variants", type=int, default=40)
    args = parser.parse_args(arguments)
    if args.action == "write" and not args.seeds:
        parser.error("write needs at least one FILE:COUNT")
    if args.action == "plant" and not (args.directory / "tasks.jsonl").exists():
        parser.error(f"{args.directory} has no tasks.jsonl; finish `write` first")
    return args


if __name__ == "__main__":
    sys.exit(asyncio.run(run_round(parse_arguments())))

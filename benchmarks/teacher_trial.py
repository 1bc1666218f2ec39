"""Rewrite seeds with a model teacher, without a broker, and print how many candidates pass each stage.

OUT/candidates.jsonl holds every candidate with its outcome. Every completion is cached in OUT/replies.jsonl, so the
same command resumes an interrupted run, and after a prompt changes only the affected requests are sent again.
"""

import argparse
import asyncio
import contextlib
import itertools
import sys
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from random import Random

import msgspec
from msgspec import Struct

from funicular.cli.config.flags import add_location_flags, add_setting_flag
from funicular.cli.config.loading import load_settings
from funicular.infra.models import ModelManager
from funicular.infra.sandbox import WasmSandbox
from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.attempt_grading import grade_attempt
from funicular.processors.student_prompt import build_student_messages
from funicular.processors.teacher import get_chain_end
from funicular.processors.teacher.completions import build_completion_request
from funicular.schemas.errors import ServiceUnavailableError, UserError
from funicular.schemas.events import RewriteRequest
from funicular.schemas.outcomes import Rejection, Verdict
from funicular.schemas.problem import Agent, Engine, Problem, Route, Strategy
from funicular.schemas.protocols import Completion
from funicular.schemas.settings import TEACHER_ROLES
from funicular.schemas.text import compute_hash
from funicular.streams.operations.seed_loading import read_seeds
from harness.teacher import create_teacher

MAX_ATTEMPTS_PER_ROUND = 2
STAGES = ("write", "verify", "rank", "accepted")


class CacheEntry(Struct):
    key: str
    replies: list[Completion]


class CandidateRecord(Struct, kw_only=True):
    """One line of candidates.jsonl."""

    agent: str
    strategy: str | None = None  # as requested; in a chain it is None, and `problem` has the chosen strategy
    stage: str  # the stage that rejected the candidate, or "accepted"
    rejection: Rejection | None = None
    problem: Problem | None = None
    parent: Problem
    failed_attempt: str | None = None


class CachedModel:
    """Wraps `model`, and serves repeated requests from the file at `cache_path`."""

    def __init__(self, model, cache_path):
        self.name = model.name
        self.token_count = 0
        self._model = model
        self._cache_path = cache_path
        entries = msgspec.json.Decoder(CacheEntry).decode_lines(cache_path.read_bytes() if cache_path.exists() else b"")
        self._cache = {entry.key: entry.replies for entry in entries}

    async def complete(self, request):
        key = compute_hash(msgspec.json.encode(request))
        if key not in self._cache:
            self._cache[key] = await self._model.complete(request)
            with self._cache_path.open("ab") as file:
                file.write(msgspec.json.encode(CacheEntry(key, self._cache[key])) + b"\n")
        completions = self._cache[key]
        self.token_count += sum(completion.prompt_tokens + completion.completion_tokens for completion in completions)
        return completions


class Trial:
    """Generates candidates, and writes a `CandidateRecord` for each to `output_file`."""

    def __init__(self, teacher, student, sandbox, output_file):
        self.records = []
        self.chain_summaries = []
        self._teacher = teacher
        self._student = student
        self._sandbox = sandbox
        self._output_file = output_file

    async def generate_candidate(self, parent, agent, strategy=None, attempt=0):
        needs_failed_attempt = self._student and BUILTIN_AGENTS[agent].route == Route.DOWN
        failed_attempt = await self._sample_failed_attempt(parent) if needs_failed_attempt else None
        request = RewriteRequest(
            id=compute_hash(parent.id, agent, strategy, attempt),
            agent=agent,
            engine=Engine.MODEL,
            parent=parent,
            failed_attempt=failed_attempt,
        )
        record = CandidateRecord(
            agent=agent, strategy=strategy, stage="accepted", parent=parent, failed_attempt=failed_attempt
        )
        stage_functions = {
            "write": lambda: self._teacher.writer.write_child(request, strategy),
            "verify": lambda: self._teacher.verifier.verify_claim(record.problem),
            "rank": lambda: self._teacher.ranker.rank_problem(record.problem, parent),
        }
        for stage, run_stage in stage_functions.items():
            outcome = await run_stage()
            if isinstance(outcome, Rejection):
                record.stage, record.rejection = stage, outcome
                break
            record.problem = outcome
        self.records.append(record)
        print(msgspec.json.encode(record).decode(), file=self._output_file, flush=True)
        return record

    async def generate_chain(self, seed, max_rounds):
        parent, end_reason = seed, None
        while end_reason is None and len(parent.chain) < max_rounds:
            for attempt in range(MAX_ATTEMPTS_PER_ROUND):
                record = await self.generate_candidate(parent, Agent.INCREASE, attempt=attempt)
                if record.rejection is None or get_chain_end(record.rejection):
                    break
            if rejection := record.rejection:
                end_reason = get_chain_end(rejection) or f"{rejection.reason}, {MAX_ATTEMPTS_PER_ROUND} times"
            else:
                parent, end_reason = record.problem, record.problem.chain_end
        self.chain_summaries.append(
            f"{seed.source}: {len(parent.chain)} rounds to difficulty {parent.difficulty} ({end_reason or 'open'})"
        )

    async def _sample_failed_attempt(self, parent):
        messages = build_student_messages(parent.statement, parent.domain)
        (completion,) = await self._student.complete(build_completion_request(self._student, messages))
        attempt = await grade_attempt(parent, completion, self._sandbox)
        return attempt.response if attempt.verdict == Verdict.WRONG else None


def sample_seeds(argument):
    """Return a deterministic sample of COUNT seeds for an `argument` of the form FILE:COUNT."""
    path, _, count = argument.rpartition(":")
    if not count.isdecimal():
        raise UserError(f"give seeds as FILE:COUNT, not {argument}")
    seeds = [seed for seed in read_seeds(path) if isinstance(seed, Problem)]
    Random(0).shuffle(seeds)
    return seeds[: int(count)]


def cycle_agents_and_strategies():
    """Yield (agent, strategy) pairs without end, alternating `increase` with the teacher's other agents."""
    other_agents = itertools.cycle(
        name for name, agent in BUILTIN_AGENTS.items() if Engine.MODEL in agent.engines and not agent.extends_chain
    )
    for strategy in itertools.cycle(Strategy):
        yield next(other_agents), None
        yield Agent.INCREASE, strategy


def create_jobs(trial, args):
    """Return the chain jobs, whose seeds come from each file in turn, followed by the single-rewrite jobs."""
    samples = [sample_seeds(argument) for argument in args.seeds]
    chain_seeds = [seed for seeds in itertools.zip_longest(*samples) for seed in seeds if seed][: args.chains]
    agents_and_strategies = cycle_agents_and_strategies()
    return [partial(trial.generate_chain, seed, args.rounds) for seed in chain_seeds] + [
        partial(trial.generate_candidate, seed, *next(agents_and_strategies))
        for seed in itertools.chain(*samples)
        for _ in range(args.per_seed)
    ]


async def run_jobs(jobs, concurrency, timeout_s):
    """Run `jobs`, and return the number that are unfinished after `timeout_s`."""
    queue, unfinished_count = iter(jobs), len(jobs)

    async def run_worker():
        nonlocal unfinished_count
        for job in queue:
            await job()
            unfinished_count -= 1

    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(asyncio.gather(*(run_worker() for _ in range(concurrency))), timeout_s)
    return unfinished_count


def print_stage_counts(trial, models_by_role):
    stage_indexes_by_group = defaultdict(list)
    for record in trial.records:
        strategy = record.strategy or (record.problem and record.problem.strategy)
        for group in filter(None, (record.agent, strategy and f"increase: {strategy}", record.parent.domain, "all")):
            stage_indexes_by_group[group].append(STAGES.index(record.stage))
    print("| | Requested | Written | Verified | Accepted |\n|---|---|---|---|---|")
    for group, stage_indexes in sorted(stage_indexes_by_group.items()):
        counts = (sum(index >= min_index for index in stage_indexes) for min_index in range(len(STAGES)))
        print(f"| {group} |", " | ".join(map(str, counts)), "|")
    rejections = Counter(f"{record.stage}: {record.rejection.reason}" for record in trial.records if record.rejection)
    print("\nRejected:", dict(rejections.most_common()))
    print("Evidence:", dict(Counter(str(record.problem.evidence) for record in trial.records if not record.rejection)))
    print("Tokens:", {role: model.token_count for role, model in models_by_role.items()})
    for summary in trial.chain_summaries:
        print("Chain from", summary)


async def run_trial(args):
    settings = load_settings(args)
    if settings.resolve_role("teacher").model is None:
        raise UserError("name a model with --teacher")
    args.out.mkdir(parents=True, exist_ok=True)
    async with ModelManager(settings) as models, WasmSandbox(settings.sandbox) as sandbox:
        roles = (*TEACHER_ROLES, "student") if settings.student.model else TEACHER_ROLES
        models_by_role = {
            role: CachedModel(await models.open_model(role), args.out / "replies.jsonl") for role in roles
        }
        teacher = create_teacher(None, sandbox, settings.teaching, **models_by_role)
        with (args.out / "candidates.jsonl").open("w", encoding="utf-8") as output_file:
            trial = Trial(teacher, models_by_role.get("student"), sandbox, output_file)
            jobs = create_jobs(trial, args)
            unfinished_count = await run_jobs(jobs, args.jobs, args.stop_after)
    print_stage_counts(trial, models_by_role)
    if unfinished_count:
        print(f"{unfinished_count} of {len(jobs)} jobs are unfinished: run the same command again")
    return int(unfinished_count > 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="+", metavar="FILE:COUNT")
    parser.add_argument("--out", type=Path, required=True, help="output directory")
    parser.add_argument("--per-seed", type=int, default=1, help="rewrites of each seed")
    parser.add_argument("--chains", type=int, default=0, help="number of hardening chains")
    parser.add_argument("--rounds", type=int, default=3, help="maximum rounds of each chain")
    parser.add_argument("--jobs", type=int, default=200, help="maximum number of concurrent candidates")
    parser.add_argument("--stop-after", type=float, metavar="SECONDS")
    add_setting_flag(parser, "--teacher", "teacher.model", "SPEC")
    parser.epilog = "With --student, the prompts of reduce and reverse include the student's failed attempt."
    add_setting_flag(parser, "--student", "student.model", "SPEC")
    add_location_flags(parser)
    try:
        return asyncio.run(run_trial(parser.parse_args()))
    except (UserError, ServiceUnavailableError) as error:
        return str(error)


if __name__ == "__main__":
    sys.exit(main())

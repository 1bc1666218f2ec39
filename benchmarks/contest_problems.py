"""Measure the generated tests of contest problems that a model with no API writes, by exchanging files in rounds.

    python benchmarks/contest_problems.py DIRECTORY

Each run advances as far as its replies allow, and writes new prompts to DIRECTORY/pending/ROLE/prompts.txt. Have a
separate context answer each of those files, and repeat the command until it exits 0.

The four agents write problems from `SEED_STATEMENTS`, and each problem is verified as in a run. Two other roles see
only its statement: one writes correct programs, and one writes wrong and too-slow programs. A program's label is
its author's. The report is the share of each kind that the tests reject.
"""

import argparse
import asyncio
import sys
from collections import Counter
from pathlib import Path

from msgspec.structs import replace
from teacher_tasks import PENDING, PENDING_EXIT_CODE, run_jobs

from funicular.infra.sandbox import WasmSandbox
from funicular.processors.code import run_tests
from funicular.processors.code.contest.generation import STORED_ARGUMENTS, GenerationError, generate_cases
from funicular.processors.teacher.completions import build_completion_request
from funicular.processors.teacher.contests.verification import ContestVerifier
from funicular.processors.teacher.prompt_templates import PromptTemplates, render_messages
from funicular.processors.teacher.reply_parsing import extract_code_section
from funicular.processors.teacher.vote_counter import VoteCounter
from funicular.schemas.contest import ContestTests, decode_contest_tests
from funicular.schemas.outcomes import Rejection, Verdict
from funicular.schemas.problem import Agent, Domain, Problem
from funicular.schemas.settings import TeachingSettings
from funicular.schemas.settings.sandbox import SandboxSettings
from harness.batch_relay import BatchRelay, CachedSandbox, RelayModel, ReplyPendingError
from harness.teacher import create_request, create_teacher

AGENTS = (Agent.INCREASE, Agent.DIVERSIFY, Agent.REVERSE, Agent.INCREASE, Agent.DIVERSIFY, Agent.REDUCE)
SEED_STATEMENTS = (
    "Read n integers, and print the largest sum of a non-empty contiguous segment.",
    "Read n intervals, and print the largest number of them that can be chosen so that no two overlap.",
    "Read a permutation of n items, and print its number of inversions.",
    "Read a string of brackets, and print the length of its longest balanced substring.",
    "Read a weighted directed graph, and print the length of the shortest path from vertex 1 to vertex n.",
    "Read n integers and q operations that add to a range or ask for the sum of a range. Print each sum.",
    "Read a tree with n vertices, and print the number of edges on its longest path.",
    "Read n integers and k, and print the number of contiguous segments whose sum is divisible by k.",
    "Read n integers, and print the length of their longest strictly increasing subsequence.",
    "Read the positions of n stalls and k. Print the largest minimum distance at which k stalls can be chosen.",
    "Read the heights of n adjacent bars of width 1, and print the area of the largest rectangle under them.",
    "Read a weighted graph, and for each edge print whether it is in every minimum spanning tree.",
    "Read n positive integers up to 100000, and print the number of pairs whose greatest common divisor is 1.",
    "Read a string, and print the number of its distinct non-empty subsequences modulo 1000000007.",
    "Read a graph with n vertices and m edges, and print the number of its connected components and of its bridges.",
    "Read n jobs with deadlines and profits, each of which takes one day. Print the largest total profit.",
    "Read a grid with walls, and print the fewest walls to remove to walk from one corner to the opposite one.",
    "Read a string, and print the length of its shortest period.",
)
PROGRAM_FORMAT = """
Each is a whole Python program that reads standard input and writes standard output, with the standard library only. \
The time limit is about a second.
[user]
{{statement}}"""
BLIND_PROMPTS = {
    "right": """Write two correct and efficient solutions of this problem, as two contestants would: with \
different methods if there are several, and with different input handling. If several outputs are valid, let them \
choose differently. Reply with <right1>code</right1> and <right2>code</right2>."""
    + PROGRAM_FORMAT,
    "wrong": """Write submissions to this problem that a careful judge must reject. Three have a wrong answer: each \
passes the example and has a different, realistic mistake, such as a missed edge case, a false greedy rule or an \
off-by-one error. Be sure that each fails on some valid input, and end it with a comment that gives one. The fourth is \
correct but asymptotically too slow, by a factor of 30 or more on its worst valid input, though it is written to run \
as fast as its method allows; omit it if no natural method is too slow. Reply with <wrong1>code</wrong1>, \
<wrong2>code</wrong2>, <wrong3>code</wrong3> and <slow1>code</slow1>."""
    + PROGRAM_FORMAT,
}
PROGRAM_TAGS = {"right": ("right1", "right2"), "wrong": ("wrong1", "wrong2", "wrong3", "slow1")}


async def request_blind_programs(relay, problem, role):
    model = RelayModel(relay, problem.id, role)
    messages = render_messages(BLIND_PROMPTS[role], statement=problem.statement)
    (completion,) = await model.complete(build_completion_request(model, messages))
    return {tag: program for tag in PROGRAM_TAGS[role] if (program := extract_code_section(completion.text, tag))}


async def request_all_replies(relay, model, draft, sandbox):
    """Request the first reply of every role before the slow checks, so that one early round answers them all."""
    teacher, tests = create_teacher(model, sandbox), decode_contest_tests(draft.tests)
    try:
        cases = await generate_cases(tests, STORED_ARGUMENTS, sandbox)
    except GenerationError:
        return
    problem = replace(draft, tests=tests.add_cases(cases).encode())
    results = await run_jobs(
        [
            teacher.judge.check_solvable(problem),
            ContestVerifier(PromptTemplates(), model, sandbox).check_brute_force(problem),
            teacher.verifier.sample_blind_solutions(
                model, problem, VoteCounter(1, 1), TeachingSettings().executed_lead
            ),
            *(request_blind_programs(relay, problem, role) for role in BLIND_PROMPTS),
        ]
    )
    if PENDING in results:
        raise ReplyPendingError


async def run_problem(relay, sandbox, index):
    """Return the problem or its rejection, and the verdict of each blind program."""
    tests = ContestTests(inputs=("",), outputs=("",)).encode()  # the writer sees only a seed's statement
    seed = Problem.create_seed(SEED_STATEMENTS[index], "", tests=tests, domain=Domain.CODE)
    model = RelayModel(relay, seed.id)
    teacher = create_teacher(model, sandbox)
    draft = await teacher.writer.write_child(create_request(AGENTS[index % len(AGENTS)], seed, seed.id))
    if isinstance(draft, Rejection):
        return draft, {}
    await request_all_replies(relay, model, draft, sandbox)
    if isinstance(problem := await teacher.verifier.verify_claim(draft), Rejection):
        return problem, {}
    right_programs, wrong_programs = [await request_blind_programs(relay, problem, role) for role in BLIND_PROMPTS]
    programs = right_programs | wrong_programs
    return problem, {tag: await run_tests(program, problem.tests, sandbox) for tag, program in programs.items()}


async def run_round(directory):
    relay = BatchRelay(directory)
    async with WasmSandbox(SandboxSettings()) as sandbox:
        cached_sandbox = CachedSandbox(sandbox, directory / "sandbox.jsonl")
        results = await run_jobs(run_problem(relay, cached_sandbox, index) for index in range(len(SEED_STATEMENTS)))
    counts = Counter()
    for number, result in enumerate(results, 1):
        outcome, verdicts = (None, {}) if result is PENDING else result
        if isinstance(outcome, Problem):
            counts["problems"] += 1
            counts.update((tag[:-1], verdict) for tag, verdict in verdicts.items())
            print(f"{number}. {outcome.agent}:", *(f"{tag}={verdict}" for tag, verdict in verdicts.items()))
        else:
            print(f"{number}. " + (f"rejected as {outcome.reason}: {outcome.detail[:400]}" if outcome else "pending"))
    print(f"\nAccepted {counts['problems']} of {len(results)} problems")
    for kind in ("wrong", "slow", "right"):
        total = sum(counts[kind, verdict] for verdict in Verdict)
        print(f"{kind}: {counts[kind, Verdict.WRONG]} of {total} rejected, {counts[kind, Verdict.UNKNOWN]} not checked")
    prompt_counts = relay.write_prompts()
    for pending_directory, count in prompt_counts.items():
        print(f"Pending: {count} prompts in {pending_directory}")
    return PENDING_EXIT_CODE if prompt_counts else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    sys.exit(asyncio.run(run_round(parser.parse_args().directory)))

"""Measures how many published reference programs pass in the sandbox, and how often truncated tests are accepted.

python benchmarks/sandbox.py [--strength] humaneval.jsonl mbpp_sanitized.json
"""

import argparse
import ast
import asyncio
import statistics
import time
from collections import Counter
from pathlib import Path

from funicular.infra.sandbox import WasmSandbox
from funicular.processors.code import check_tests, grade_code_response
from funicular.schemas.outcomes import Verdict
from funicular.schemas.records import BadRow
from funicular.schemas.settings import SandboxSettings
from funicular.streams.operations.seed_loading import read_seeds

MIN_PASS_RATE = 0.98


class AssertionTruncator(ast.NodeTransformer):
    """Keeps only the first `max_count` assertions that contain a call."""

    def __init__(self, max_count):
        self.remaining_count = max_count

    def visit_Assert(self, node):
        self.remaining_count -= any(isinstance(child, ast.Call) for child in ast.walk(node.test))
        return node if self.remaining_count >= 0 else ast.Pass()


def truncate_tests(tests, max_assertions):
    return ast.unparse(AssertionTruncator(max_assertions).visit(ast.parse(tests)))


async def measure_references(problems, sandbox):
    """Grade each reference as a student's response. Return whether none is wrong and `MIN_PASS_RATE` is met."""
    verdicts, durations_s = Counter(), []
    for problem in problems:
        start_time = time.perf_counter()
        response = f"```python\n{problem.answer}\n```"
        verdict = await grade_code_response(
            response, problem.tests, sandbox, reference=problem.answer, statement=problem.statement
        )
        durations_s.append(time.perf_counter() - start_time)
        verdicts[verdict] += 1
        if verdict is not Verdict.CORRECT:
            print(f"  {verdict}: {problem.source}")
    counts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict)
    median_ms = statistics.median(durations_s) * 1000
    print(f"  references: {counts}; median {median_ms:.0f} ms, slowest {max(durations_s):.1f} s")
    return not verdicts[Verdict.WRONG] and verdicts[Verdict.CORRECT] >= MIN_PASS_RATE * len(problems)


async def measure_test_validation(problems, sandbox):
    """Print the outcomes of `check_tests` on the published tests and on truncated copies of them."""
    for name, max_assertions in (("as published", None), ("first two assertions", 2), ("first assertion", 1)):
        outcomes, durations_s = Counter(), []
        for problem in problems:
            tests = truncate_tests(problem.tests, max_assertions) if max_assertions else problem.tests
            start_time = time.perf_counter()
            rejection = await check_tests(problem.answer, tests, sandbox)
            durations_s.append(time.perf_counter() - start_time)
            outcomes[rejection.reason.value if rejection else "accepted"] += 1
        print(f"  tests, {name}: {dict(outcomes)}; median {statistics.median(durations_s) * 1000:.0f} ms")


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="+", type=Path, help="files of code seeds")
    parser.add_argument("--strength", action="store_true", help="also check published and truncated tests with mutants")
    args = parser.parse_args()
    is_successful = True
    async with WasmSandbox(SandboxSettings(workers=1)) as sandbox:
        await sandbox.run_program("")
        for path in args.seeds:
            rows = list(read_seeds(path))
            problems = [row for row in rows if not isinstance(row, BadRow)]
            print(f"{path.name}: {len(problems)} problems in {len(rows)} rows")
            is_successful &= await measure_references(problems, sandbox)
            if args.strength:
                await measure_test_validation(problems, sandbox)
    return 0 if is_successful else 1


if __name__ == "__main__":
    raise SystemExit(asyncio.run(main()))

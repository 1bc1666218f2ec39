"""Runs a contest program on its cases, each in a new instance, until one fails."""

from collections.abc import Iterable

from ....schemas.contest import Case, ContestTests
from ....schemas.outcomes import Verdict
from ....schemas.protocols import ExecutionResult, ExitStatus, Sandbox
from ....schemas.text import compute_hash
from .generation import GenerationError, generate_large_case
from .outputs import check_output

SANDBOX_SLOWDOWN = 4  # a problem's time limit is multiplied by this, since WebAssembly is slower than native code
REFERENCE_FACTOR = 3  # a program always gets this multiple of the reference program's CPU time


async def run_contest_tests(program: str, tests: ContestTests, sandbox: Sandbox, reference: str = "") -> Verdict:
    """Return the verdict of the first case that `program` does not pass, or else `CORRECT`."""
    reference = reference or tests.reference or ""
    verdict, _ = await run_cases(program, tests.cases, tests, sandbox, reference)
    for variant, input_hash in enumerate(tests.large_input_hashes):
        if verdict is not Verdict.CORRECT:
            break
        try:
            case = await generate_large_case(tests, variant, sandbox)
        except GenerationError:
            return Verdict.UNKNOWN
        if compute_hash(case.input) != input_hash:  # another version of the sandbox generates an unverified input
            return Verdict.UNKNOWN
        verdict = await run_case(program, case, tests, sandbox, reference)
    return verdict


async def run_cases(
    program: str, cases: Iterable[Case], tests: ContestTests, sandbox: Sandbox, reference: str = ""
) -> tuple[Verdict, Case | None]:
    """Return the verdict of the first of `cases` that `program` does not pass, and that case."""
    for case in cases:
        if (verdict := await run_case(program, case, tests, sandbox, reference)) is not Verdict.CORRECT:
            return verdict, case
    return Verdict.CORRECT, None


async def run_case(program: str, case: Case, tests: ContestTests, sandbox: Sandbox, reference: str = "") -> Verdict:
    """Run `program` on `case` under the time limit of `tests`, which counts only CPU time.

    A slow or contended CPU still inflates that time. So after a timeout `reference` is timed on the same case, and
    `program` runs again if the limit was below `REFERENCE_FACTOR` times that.
    """
    result = await sandbox.run_with_input(program, case.input, get_timeout(tests))
    if result.has_timed_out and reference:
        baseline = await sandbox.run_with_input(reference, case.input, REFERENCE_FACTOR * result.cpu_s)
        if baseline.status is not ExitStatus.OK:
            return Verdict.UNKNOWN
        if program == reference:
            result = baseline
        elif REFERENCE_FACTOR * baseline.cpu_s > result.cpu_s:
            result = await sandbox.run_with_input(program, case.input, REFERENCE_FACTOR * baseline.cpu_s)
    return await grade_result(result, case, tests, sandbox)


async def grade_result(result: ExecutionResult, case: Case, tests: ContestTests, sandbox: Sandbox) -> Verdict:
    if result.status is not ExitStatus.OK:
        return Verdict.UNKNOWN if result.status is ExitStatus.FAULT else Verdict.WRONG
    return await check_output(result.stdout, case, tests, sandbox)


def get_timeout(tests: ContestTests) -> float | None:
    """Return the sandbox's CPU seconds for one case, or None for the sandbox's own `timeout_s`."""
    return tests.time_limit_s and SANDBOX_SLOWDOWN * tests.time_limit_s

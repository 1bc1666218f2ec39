"""Builds the tests of a teacher's contest problem, and strengthens them until they reject wrong programs."""

from collections.abc import Sequence

from msgspec.structs import replace

from ....schemas.contest import MAX_TESTS_CHARS, Case, ContestTests
from ....schemas.outcomes import Rejection, RejectionReason, Verdict
from ....schemas.protocols import ExitStatus, Sandbox, Suite
from ....schemas.text import compute_hash
from ..mutants import create_mutants
from ..suite import has_dynamic_evaluation
from ..syntax import parse_python
from .generation import (
    LARGE_VARIANT_COUNT,
    SEARCH_ARGUMENTS,
    STORED_ARGUMENTS,
    GenerationError,
    generate_cases,
    generate_large_case,
)
from .grading import get_timeout, run_cases, run_contest_tests
from .outputs import check_output, run_checker

MAX_MUTANTS = 10
# A contest program has more equivalent mutants than a short function, such as those that enlarge an array.
MAX_SURVIVOR_FRACTION = 0.5
MIN_DISTINCT_INPUTS = 20
MAX_CASE_CHARS = 20_000  # of a stored case
MAX_CONSTANT_PASS_FRACTION = 0.9
_MUTANT_TIME_LIMIT_S = 0.1  # many mutants never terminate
_CHECKED_OUTPUT_COUNT = 10


async def build_tests(draft: ContestTests, sandbox: Sandbox) -> ContestTests | Rejection:
    """Return `draft`, whose only case is the statement's example, with generated cases that reject wrong programs."""
    if draft.checker and has_dynamic_evaluation(Suite(draft.checker)):
        return Rejection(RejectionReason.WEAK_TESTS, "the checker passes computed text to eval, exec or sympify")
    verdict, _ = await run_cases(draft.reference or "", draft.cases, draft, sandbox)
    if verdict is Verdict.UNKNOWN:
        return Rejection(RejectionReason.UNVERIFIED, "the statement's example could not be checked")
    if verdict is Verdict.WRONG:
        return Rejection(RejectionReason.PROGRAM_FAILED, "the reference program does not pass the statement's example")
    try:
        tests = draft.add_cases(_select_storable(await generate_cases(draft, STORED_ARGUMENTS, sandbox)))
        if rejection := await _check_cases(tests, sandbox):
            return rejection
        await generate_cases(tests, SEARCH_ARGUMENTS, sandbox)
        large_cases = [await generate_large_case(tests, variant, sandbox) for variant in range(LARGE_VARIANT_COUNT)]
    except GenerationError as error:
        is_program_error = error.status is ExitStatus.ERROR
        return Rejection(RejectionReason.PROGRAM_FAILED if is_program_error else RejectionReason.UNVERIFIED, str(error))
    if max(case.reference_cpu_s for case in large_cases) > (get_timeout(tests) or 0):
        return Rejection(RejectionReason.UNVERIFIED, "the reference program exceeds the time limit on a large case")
    tests = replace(tests, large_input_hashes=tuple(compute_hash(case.input) for case in large_cases))
    tests = await _reject_wrong_programs(tests, sandbox)
    return tests if isinstance(tests, Rejection) else await _reject_mutants(tests, sandbox)


async def find_counterexample(program: str, tests: ContestTests, sandbox: Sandbox) -> Case | None:
    """Return a generated case that `program` fails, and that `tests` lacks and has the capacity to store."""
    try:
        cases = await generate_cases(tests, SEARCH_ARGUMENTS, sandbox)
    except GenerationError:
        return None
    max_chars, inputs = (MAX_TESTS_CHARS - len(tests.encode())) // 2, set(tests.inputs)
    new_cases = (case for case in _select_storable(cases, max_chars) if case.input not in inputs)
    verdict, case = await run_cases(program, new_cases, tests, sandbox, tests.reference or "")
    return case if verdict is Verdict.WRONG else None


def _select_storable(cases: Sequence[Case], max_chars: int = MAX_CASE_CHARS) -> list[Case]:
    return [case for case in cases if len(case.input) + len(case.output) <= min(max_chars, MAX_CASE_CHARS)]


async def _check_cases(tests: ContestTests, sandbox: Sandbox) -> Rejection | None:
    """Require varied inputs, a checker that accepts the expected outputs, and that no constant output passes."""
    cases = tests.cases
    if len(tests.encode()) > MAX_TESTS_CHARS:
        return Rejection(RejectionReason.TOO_LARGE, f"the generated tests exceed {MAX_TESTS_CHARS:,} characters")
    if len(cases) < MIN_DISTINCT_INPUTS:
        return Rejection(RejectionReason.WEAK_TESTS, f"the generator gives only {len(cases)} distinct inputs")
    for case in cases[:_CHECKED_OUTPUT_COUNT] if tests.checker else ():
        if await run_checker(tests.checker or "", case.output, case, sandbox) is not Verdict.CORRECT:
            detail = f"the checker does not accept the reference program's output for {case.input[:200]!r}"
            return Rejection(RejectionReason.PROGRAM_FAILED, detail)
    for output in ("", max(tests.outputs, key=tests.outputs.count)):
        verdicts = [await check_output(output, case, tests, sandbox) for case in cases]
        max_pass_count = MAX_CONSTANT_PASS_FRACTION * len(cases)
        if verdicts.count(Verdict.CORRECT) > max_pass_count:
            return Rejection(RejectionReason.WEAK_TESTS, f"the constant output {output[:100]!r} passes most cases")
        if len(cases) - verdicts.count(Verdict.WRONG) > max_pass_count:
            return Rejection(RejectionReason.UNVERIFIED, f"the checker could not run on the output {output[:100]!r}")
    return None


async def _reject_wrong_programs(tests: ContestTests, sandbox: Sandbox) -> ContestTests | Rejection:
    for index, program in enumerate(tests.wrong_programs):
        verdict = await run_contest_tests(program, tests, sandbox)
        if verdict is Verdict.UNKNOWN:
            return Rejection(RejectionReason.UNVERIFIED, f"the writer's program number {index + 1} could not be run")
        if verdict is Verdict.CORRECT:
            if (case := await find_counterexample(program, tests, sandbox)) is None:
                detail = f"the tests do not reject the writer's wrong or slow program number {index + 1}"
                return Rejection(RejectionReason.WEAK_TESTS, detail)
            tests = tests.add_cases([case])
    return replace(tests, wrong_programs=())


async def _reject_mutants(tests: ContestTests, sandbox: Sandbox) -> ContestTests | Rejection:
    """Add a case for each mutant of the reference that passes the stored cases and fails a search case."""
    if (tree := parse_python(tests.reference or "")) is None:
        return Rejection(RejectionReason.UNVERIFIED, "the reference program is too large to mutate")
    mutants, survivors = create_mutants(tree, MAX_MUTANTS, is_script=True), []
    for program, description in mutants:
        quick_tests = replace(tests, time_limit_s=_MUTANT_TIME_LIMIT_S)
        if (await run_cases(program, tests.cases, quick_tests, sandbox, tests.reference or ""))[0] is Verdict.CORRECT:
            if case := await find_counterexample(program, quick_tests, sandbox):
                tests = tests.add_cases([case])
            else:
                survivors.append(description)
    if len(survivors) > max(1, MAX_SURVIVOR_FRACTION * len(mutants)):
        detail = f"the tests do not detect these mutations of the reference: {'; '.join(survivors)}"
        return Rejection(RejectionReason.WEAK_TESTS, detail)
    return tests

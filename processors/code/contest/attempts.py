"""Strengthens a teacher's contest tests with the cases that the student's own accepted programs fail."""

from msgspec.structs import replace

from ....schemas.contest import MAX_TESTS_CHARS, decode_contest_tests, is_contest
from ....schemas.outcomes import Attempt, Verdict
from ....schemas.problem import Problem
from ....schemas.protocols import Sandbox
from .construction import find_counterexample
from .extraction import extract_contest_program
from .grading import run_case


async def challenge_attempts(
    problem: Problem, attempts: tuple[Attempt, ...], sandbox: Sandbox
) -> tuple[Problem, tuple[Attempt, ...]]:
    """Search for a generated case that each correct attempt fails. Add it to the tests, and mark the attempt wrong."""
    tests = decode_contest_tests(problem.tests or "") if is_contest(problem.tests) else None
    if tests is None or tests.generator is None:
        return problem, attempts
    solution_program = extract_contest_program(problem.solution or "")
    extended_tests, challenged_attempts = tests, []
    for attempt in attempts:
        program = extract_contest_program(attempt.response) if attempt.verdict is Verdict.CORRECT else None
        if program and (case := await find_counterexample(program, tests, sandbox)):
            # If the blind solution disagrees with the reference too, the reference may be the wrong one.
            if solution_program and await run_case(solution_program, case, tests, sandbox) is not Verdict.CORRECT:
                attempt = replace(attempt, verdict=Verdict.UNKNOWN)
            else:
                attempt = replace(attempt, verdict=Verdict.WRONG)
                if len((larger_tests := extended_tests.add_cases([case])).encode()) <= MAX_TESTS_CHARS:
                    extended_tests = larger_tests
        challenged_attempts.append(attempt)
    return replace(problem, tests=extended_tests.encode()), tuple(challenged_attempts)

"""Validates a problem's tests: they must pass the reference program, and fail incorrect programs."""

from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.protocols import ExecutionResult, ExitStatus, Sandbox, Suite
from .mutants import create_constant_programs, create_mutants
from .suite import build_suite, has_dynamic_evaluation
from .syntax import parse_python

MAX_MUTANTS = 20
# A survivor is a mutant that passes the tests. Some are allowed, because a mutant can be equivalent to the reference.
MAX_SURVIVOR_FRACTION = 0.25
# Many mutants never terminate. If the reference finishes within FAST_REFERENCE_S, their timeout is 4 times that.
FAST_REFERENCE_S = 0.1


async def check_tests(reference: str, tests: str, sandbox: Sandbox) -> Rejection | None:
    """Return None if `tests` pass `reference` and fail every constant program and most mutants, or else a rejection."""
    suite, timeout_s = build_suite(tests, reference), 4 * FAST_REFERENCE_S
    if has_dynamic_evaluation(suite):
        return Rejection(RejectionReason.WEAK_TESTS, "the tests pass computed text to eval, exec or sympify")
    result = await sandbox.run_suite(reference, suite, FAST_REFERENCE_S)
    if result.status is ExitStatus.LIMIT:
        timeout_s = None
        result = await sandbox.run_suite(reference, suite)
    if result.status is ExitStatus.FAULT:
        return _reject_as_unverified(result)
    if result.status is not ExitStatus.OK:
        return Rejection(RejectionReason.PROGRAM_FAILED, result.error)

    reference_tree, tests_tree = parse_python(reference), parse_python(tests)
    if reference_tree is None or tests_tree is None:
        return Rejection(
            RejectionReason.UNVERIFIED, "the reference or its tests are too large to mutate, or use unsupported syntax"
        )

    for program in ["", *create_constant_programs(reference_tree, tests_tree)]:
        result = await sandbox.run_suite(program, suite, timeout_s)
        if result.status is ExitStatus.FAULT:
            return _reject_as_unverified(result)
        if result.status is ExitStatus.OK:
            return Rejection(
                RejectionReason.WEAK_TESTS, "the tests pass an empty program, or one that returns a constant"
            )
    return await _check_mutants(create_mutants(reference_tree, MAX_MUTANTS), suite, sandbox, timeout_s)


async def _check_mutants(
    mutants: list[tuple[str, str]], suite: Suite, sandbox: Sandbox, timeout_s: float | None
) -> Rejection | None:
    """Run `mutants` until the outcome is decided. A fault counts as a possible survivor."""
    max_survivors = max(1, int(MAX_SURVIVOR_FRACTION * len(mutants)))
    survivors: list[str] = []
    faults: list[ExecutionResult] = []
    for tested_count, (program, description) in enumerate(mutants):
        if len(survivors) + len(faults) + len(mutants) - tested_count <= max_survivors:
            return None
        result = await sandbox.run_suite(program, suite, timeout_s)
        if result.status is ExitStatus.FAULT:
            faults.append(result)
        elif result.status is ExitStatus.OK:
            survivors.append(description)
        if len(survivors) > max_survivors:
            return Rejection(
                RejectionReason.WEAK_TESTS,
                f"the tests do not detect these mutations of the reference: {'; '.join(survivors)}",
            )
    return _reject_as_unverified(faults[0]) if len(survivors) + len(faults) > max_survivors else None


def _reject_as_unverified(fault: ExecutionResult) -> Rejection:
    return Rejection(RejectionReason.UNVERIFIED, fault.error)

import pytest

from funicular.processors.code import check_tests
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.protocols import ExecutionResult, ExitStatus
from support.sandbox import FEE_PROGRAM

FEE_CASES = [(0, False, 0), (1, False, 7), (11, False, 24), (1, True, 20), (10, True, 50)]


def format_fee_tests(cases):
    return "\n".join(f"assert fee({weight}, {express}) == {fee}" for weight, express, fee in cases)


async def test_thorough_tests_are_accepted(sandbox):
    assert await check_tests(FEE_PROGRAM, format_fee_tests(FEE_CASES), sandbox) is None


async def test_nonterminating_mutants_count_as_detected(sandbox):
    reference = "def steps(n):\n    count = 0\n    while n > 0:\n        n -= 2\n        count += 1\n    return count"
    assert await check_tests(reference, "assert [steps(n) for n in (0, 1, 7)] == [0, 1, 4]", sandbox) is None


@pytest.mark.parametrize(
    ("reference", "tests", "reason", "detail"),
    [
        (FEE_PROGRAM, "assert fee(1, False) == 8", RejectionReason.PROGRAM_FAILED, "assert fee(1, False) == 8"),
        (FEE_PROGRAM, "assert fee(", RejectionReason.PROGRAM_FAILED, "SyntaxError"),
        (FEE_PROGRAM, "", RejectionReason.WEAK_TESTS, "returns a constant"),
        (
            FEE_PROGRAM,
            "def test_never_called():\n    assert fee(1, False) == 7",
            RejectionReason.WEAK_TESTS,
            "returns a constant",
        ),
        (FEE_PROGRAM, FEE_PROGRAM + format_fee_tests(FEE_CASES), RejectionReason.WEAK_TESTS, "returns a constant"),
        (FEE_PROGRAM, "assert fee(11, True) == 48", RejectionReason.WEAK_TESTS, "returns a constant"),
        (FEE_PROGRAM, format_fee_tests(FEE_CASES[:2]), RejectionReason.WEAK_TESTS, "`if express:` to `if False:`"),
        ("import numpy\n" + FEE_PROGRAM, format_fee_tests(FEE_CASES), RejectionReason.UNVERIFIED, "numpy"),
        (
            FEE_PROGRAM + "deep = " + "-" * 150 + "1",
            format_fee_tests(FEE_CASES),
            RejectionReason.UNVERIFIED,
            "too large",
        ),
    ],
)
async def test_inadequate_tests_are_rejected_with_a_reason(sandbox, reference, tests, reason, detail):
    rejection = await check_tests(reference, tests, sandbox)
    assert rejection.reason is reason
    assert detail in rejection.detail


@pytest.mark.parametrize("successful_run_count", [0, 1, 13])
async def test_sandbox_faults_leave_tests_unverified(sandbox, successful_run_count):
    class FailingSandbox:
        run_count = 0

        async def run_suite(self, program, suite, timeout_s=None):
            self.run_count += 1
            return (
                await sandbox.run_suite(program, suite)
                if self.run_count <= successful_run_count
                else ExecutionResult(status=ExitStatus.FAULT)
            )

    assert (
        await check_tests(FEE_PROGRAM, format_fee_tests(FEE_CASES), FailingSandbox())
    ).reason is RejectionReason.UNVERIFIED

"""Test the extraction of contest programs, the comparison of outputs, and the handling of timeouts."""

import pytest

from funicular.processors.code import extract_program, run_tests
from funicular.processors.code.contest.construction import build_tests
from funicular.processors.code.contest.outputs import is_output_equal
from funicular.schemas.contest import ContestTests
from funicular.schemas.outcomes import RejectionReason, Verdict
from funicular.schemas.protocols import ExecutionResult, ExitStatus
from support.inline_sandbox import InlineSandbox

TESTS = ContestTests(inputs=("1\n",), outputs=("3\n",), time_limit_s=1).encode()
PROGRAM = "n = int(input())\n# Example: 1 gives 3\nprint(3 * n)"


def fence(code):
    return f"```python\n{code}\n```\n"


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (PROGRAM, PROGRAM),
        (f"{fence('print(input())')}That is wrong. The fix:\n{fence(PROGRAM)}Output:\n```\n3\n```", PROGRAM),
        (f"{fence(PROGRAM)}A common mistake:\n{fence('print(2 * int(input()))')}", PROGRAM),
        (f"{fence(PROGRAM)}{fence('print(3 * 1)')}", PROGRAM),
        (fence("def f(n): return n") + fence("print(f(input()))"), "def f(n): return n\n\nprint(f(input()))"),
        (f"<think>{fence(PROGRAM)}</think>No idea.", None),
    ],
)
def test_the_final_program_is_extracted_whole(response, expected):
    assert extract_program(response, TESTS) == expected


@pytest.mark.parametrize(
    ("output", "expected", "options", "is_equal"),
    [
        ("1  2 \r\n\n", "1 2\n", {}, True),
        ("1 2 3", "1 2", {}, False),
        ("yes", "YES", {}, False),
        ("yes", "YES", {"ignore_case": True}, True),
        ("0.3333333333", "0.333333", {}, True),
        ("1.1", "1.10", {}, False),
        ("nan", "0.333333", {}, False),
        ("2.0001", "2", {"tolerance": 1e-3}, True),
        ("1000000001", "1000000000", {"tolerance": 1e-3}, False),
    ],
)
def test_outputs_are_compared_by_token(output, expected, options, is_equal):
    assert is_output_equal(output, expected, ContestTests(inputs=("",), outputs=("",), **options)) is is_equal


class TimedSandbox:
    """Treats each program as the number of CPU seconds that it needs."""

    async def run_with_input(self, source, stdin, timeout_s=None):
        if float(source) > timeout_s:
            return ExecutionResult(status=ExitStatus.LIMIT, cpu_s=timeout_s, has_timed_out=True)
        return ExecutionResult(status=ExitStatus.OK, stdout="3", cpu_s=float(source))


@pytest.mark.parametrize(
    ("program_s", "reference_s", "expected"),
    [
        (3, 0.1, Verdict.CORRECT),
        (5, 1, Verdict.WRONG),
        (5, 2, Verdict.CORRECT),
        (7, 2, Verdict.WRONG),
        (5, 20, Verdict.UNKNOWN),
    ],
)
async def test_the_time_limit_scales_with_the_time_of_the_reference(program_s, reference_s, expected):
    assert await run_tests(str(program_s), TESTS, TimedSandbox(), reference=str(reference_s)) is expected


@pytest.mark.parametrize(
    ("checker", "output", "expected"),
    [
        ("def check(input, output, expected): return int(output) % 2", "5", Verdict.CORRECT),
        ("def check(input, output, expected): return int(output) % 2", "4", Verdict.WRONG),
        ("def check(input, output, expected): return int(output) % 2", "odd", Verdict.WRONG),
        ("def check(output, expected): return int(output) % 2", "5", Verdict.UNKNOWN),
        ("def check(input, output, expected): assert int(output) % 2", "5", Verdict.UNKNOWN),
        ("def check(input, output, expected): return eval(output) == 3", "int(expected)", Verdict.UNKNOWN),
    ],
)
async def test_a_broken_or_unsafe_checker_gives_no_verdict(checker, output, expected):
    tests = ContestTests(inputs=("1\n",), outputs=("3\n",), checker=checker).encode()
    assert await run_tests(f"print({output!r})", tests, InlineSandbox()) is expected


async def test_a_sandbox_fault_on_the_example_leaves_the_problem_unverified():
    draft = ContestTests(inputs=("1\n",), outputs=("3\n",), reference="import missing_package")
    assert (await build_tests(draft, InlineSandbox())).reason == RejectionReason.UNVERIFIED

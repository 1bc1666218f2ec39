"""Decides whether a program's output is correct: token by token, or with the problem's checker."""

import math
import re

import msgspec

from ....schemas.contest import Case, ContestTests
from ....schemas.outcomes import Verdict
from ....schemas.protocols import ExitStatus, Sandbox, Suite
from ..suite import has_dynamic_evaluation

_DEFAULT_TOLERANCE = 1e-6
_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)
_ROUNDED_NUMBER = re.compile(r"-?\d+\.\d{5,}", re.ASCII)
_CHECKER_DRIVER = """
import contextlib, io, json, sys
source, *arguments = json.load(sys.stdin)
namespace = {"__name__": "checker"}
with contextlib.redirect_stdout(io.StringIO()):
    exec(compile(source, "<checker>", "exec"), namespace)
    check = namespace["check"]
    try:
        is_correct = bool(check(*arguments))
    except (AssertionError, ValueError, LookupError, StopIteration, ArithmeticError, TypeError):  # malformed output
        is_correct = False
    assert is_correct or check(arguments[0], arguments[2], arguments[2]), "the checker rejects the expected output"
print(is_correct)
"""


async def check_output(output: str, case: Case, tests: ContestTests, sandbox: Sandbox) -> Verdict:
    """Return the verdict of `output`. The checker runs only if `output` differs from the expected one."""
    if not tests.checker:
        return Verdict.CORRECT if is_output_equal(output, case.output, tests) else Verdict.WRONG
    return Verdict.CORRECT if output == case.output else await run_checker(tests.checker, output, case, sandbox)


async def run_checker(checker: str, output: str, case: Case, sandbox: Sandbox) -> Verdict:
    """Call `check(input, output, expected)` in its own instance.

    Return `UNKNOWN` if `checker` cannot run, also rejects the expected output, or could execute `output` as code.
    """
    if has_dynamic_evaluation(Suite(checker)):
        return Verdict.UNKNOWN
    arguments = msgspec.json.encode((checker, case.input, output, case.output)).decode()
    result = await sandbox.run_with_input(_CHECKER_DRIVER, arguments)
    if result.status is not ExitStatus.OK:
        return Verdict.UNKNOWN
    return Verdict.CORRECT if result.stdout == "True\n" else Verdict.WRONG


def is_output_equal(output: str, expected: str, tests: ContestTests) -> bool:
    """Compare whitespace-separated tokens, with the tolerance and case sensitivity of `tests`."""
    if tests.ignore_case:
        output, expected = output.lower(), expected.lower()
    tokens, expected_tokens = output.split(), expected.split()
    return tokens == expected_tokens or (
        len(tokens) == len(expected_tokens)
        and all(
            token == expected_token or _is_close(token, expected_token, tests.tolerance)
            for token, expected_token in zip(tokens, expected_tokens, strict=True)
        )
    )


def _is_close(token: str, expected_token: str, tolerance: float | None) -> bool:
    """Compare two numbers. With no `tolerance`, only an expected value with five or more decimals is approximate."""
    is_approximate = (_ROUNDED_NUMBER if tolerance is None else _NUMBER).fullmatch(expected_token)
    if not (is_approximate and _NUMBER.fullmatch(token)) or "." not in token + expected_token:
        return False  # two integers are compared exactly
    tolerance, expected = tolerance or _DEFAULT_TOLERANCE, float(expected_token)
    return math.isfinite(expected) and math.isclose(float(token), expected, rel_tol=tolerance, abs_tol=tolerance)

"""Verification of seeds, and the completion that SFT trains on for each."""

import pytest
from msgspec.structs import replace

from funicular.infra.sandbox import WasmSandbox
from funicular.processors.teacher import Judge
from funicular.processors.verifier import Verifier
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Domain, Problem
from funicular.schemas.protocols import ExecutionResult, ExitStatus
from funicular.schemas.settings import SandboxSettings, TeachingSettings
from funicular.training.reference_completion import build_reference_completion
from support.worked_problems import create_hinted_row

STATEMENT = "Ida has 3 pens and buys 4 more. How many pens does she have?"
PROGRAM = "def double(n):\n    return 2 * n\n"
CODE_SEED = Problem.create_seed("Write double(n).", PROGRAM, tests="assert double(4) == 8", domain=Domain.CODE)


class FailingSandbox:
    async def run_program(self, *_args, **_kwargs):
        return ExecutionResult(status=ExitStatus.FAULT, error="the worker exited")

    run_suite = run_program


async def verify_seed(seed, sandbox=None):
    settings = TeachingSettings()
    return await Verifier(settings, None, Judge(settings, None), sandbox).verify_problem(seed)


@pytest.mark.parametrize(
    ("answer", "solution"),
    [
        ("7", r"\boxed{8}"),
        ("7", r"She has $3 + 4 = 7$ pens, and one more makes $\boxed{8}$. That is all."),
        ("7", "3 + 4 = 7. The answer is 8."),
        ("7", "3 + 4 = 7.\n**Final answer:** 8 pens"),
        ("7", "3 + 4 = 7\n#### 8"),
        (r"\frac{1}{2}", r"So the answer is $\frac{2}{6} = \frac{1}{3}$."),
        ("x^2 + 1", "The answer is $x^2 - 1$."),
        ("Yes", "The answer is no."),
    ],
)
async def test_seed_with_contradictory_solution_is_rejected_and_not_trained_on(answer, solution):
    seed = Problem.create_seed(STATEMENT, answer, solution=solution)
    rejection = await verify_seed(seed)
    assert rejection.reason == RejectionReason.MALFORMED
    assert "contradicts" in rejection.detail
    assert build_reference_completion(seed) is None


@pytest.mark.parametrize("solution", ["She has 3 + 5 = 8 pens.", "She wants 7 pens.\nSo she has 8 pens."])
async def test_solution_that_ends_in_another_number_is_dropped(solution):
    seed = Problem.create_seed(STATEMENT, "7", solution=solution)
    assert await verify_seed(seed) == replace(seed, solution=None)
    assert build_reference_completion(seed) is None


@pytest.mark.parametrize(
    ("answer", "solution"),
    [
        ("7", r"$3 + 4 = \boxed{7}$"),
        ("0.5", r"The answer is $\frac{1}{2}$."),
        ("1200", "The answer is $1,200."),
        ("7", "She has 3 + 4 = <<3+4=7>>7 pens after she buys 4."),
        ("7", "We claim that 7 is the maximum.\nOtherwise $k \\ge n + 1$, a contradiction."),
        ("7", "The two counts are 3 and 4, so the answer is their sum, 7."),
        ("7", "With $a = 3$ and $b = 4$, the answer is $a + b$."),
        ("7", r"The answer is $\mathbf{7}$."),
    ],
)
async def test_consistent_solution_is_kept(answer, solution):
    seed = Problem.create_seed(STATEMENT, answer, solution=solution)
    assert await verify_seed(seed) == seed
    assert build_reference_completion(seed)


async def test_code_is_accepted_only_after_its_tests_pass():
    assert (await verify_seed(CODE_SEED, FailingSandbox())).reason == RejectionReason.UNVERIFIED
    async with WasmSandbox(SandboxSettings(workers=1)) as sandbox:
        assert await verify_seed(CODE_SEED, sandbox) == CODE_SEED
        for tests in (None, "assert double(4) =="):
            assert (await verify_seed(replace(CODE_SEED, tests=tests), sandbox)).reason == RejectionReason.UNVERIFIED
        wrong_solution = replace(CODE_SEED, solution="```python\ndef double(n):\n    return n\n```")
        assert (await verify_seed(wrong_solution, sandbox)).reason == RejectionReason.PROGRAM_FAILED
        early_return = "def double(n):\n    if n > 0:\n        return 2 * n\n    return n + n\n"
        rejection = await verify_seed(create_hinted_row(replace(CODE_SEED, answer=early_return)), sandbox)
        assert rejection.detail == "the program in the hint already passes the tests"
        hinted_row = create_hinted_row(replace(CODE_SEED, answer="def double(n):\n    m = n + 0\n    return m * 2\n"))
        assert await verify_seed(hinted_row, sandbox) == hinted_row

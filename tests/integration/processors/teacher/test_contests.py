"""Test that a teacher's contest problem gets generated tests, and is rejected if they or its reference are flawed."""

import pytest
from msgspec.structs import replace

from funicular.processors.code import run_tests
from funicular.processors.code.contest.attempts import challenge_attempts
from funicular.processors.code.contest.generation import SEARCH_ARGUMENTS, generate_cases
from funicular.schemas.contest import decode_contest_tests
from funicular.schemas.outcomes import Attempt, RejectionReason, Verdict
from funicular.schemas.problem import Evidence
from funicular.schemas.settings import TeachingSettings
from harness.teacher import ScriptedModel, create_request, create_teacher
from support.contests import OTHER_SOLUTION, REFERENCE, SEED, SLOW_PROGRAM, build_reply

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def write_and_verify(sandbox, brute_force=OTHER_SOLUTION, **sections):
    teacher = create_teacher(
        ScriptedModel(build_reply(**sections)),
        sandbox,
        TeachingSettings(executed_lead=1),
        judge=ScriptedModel("<verdict>solvable</verdict><confidence>1</confidence>"),
        solver=ScriptedModel(f"<program>{brute_force}</program>", f"Scan the list.\n```python\n{REFERENCE}\n```"),
    )
    return await teacher.verifier.verify_claim(await teacher.writer.write_child(create_request("reverse", SEED)))


async def test_generated_tests_reject_wrong_and_slow_programs_and_the_students_own(sandbox):
    problem = await write_and_verify(sandbox)
    assert problem.evidence == Evidence.EXECUTED
    assert problem.statement.endswith("Example output:\n```\n1\n```")
    tests = decode_contest_tests(problem.tests)
    assert await run_tests(OTHER_SOLUTION, problem.tests, sandbox) is Verdict.CORRECT
    assert await run_tests(SLOW_PROGRAM, replace(tests, time_limit_s=0.1).encode(), sandbox) is Verdict.WRONG
    changed_tests = replace(tests, inputs=tests.inputs[:1], outputs=tests.outputs[:1], large_input_hashes=("0",))
    assert await run_tests(REFERENCE, changed_tests.encode(), sandbox) is Verdict.UNKNOWN

    cases = await generate_cases(tests, SEARCH_ARGUMENTS, sandbox)
    rare_input = next(case.input for case in cases if case.input not in tests.inputs)
    program = REFERENCE.replace("print(", f"print(-1 if a == {list(map(int, rare_input.split()))} else ")
    attempt = Attempt(response=f"```python\n{program}\n```", verdict=Verdict.CORRECT)
    problem, attempts = await challenge_attempts(problem, (attempt, attempt), sandbox)
    assert [attempt.verdict for attempt in attempts] == [Verdict.WRONG] * 2
    assert decode_contest_tests(problem.tests).inputs == (*tests.inputs, rare_input)


@pytest.mark.parametrize(
    ("changes", "reason", "detail"),
    [
        ({"example_output": "0"}, RejectionReason.PROGRAM_FAILED, "example"),
        ({"validator": "def validate(text): pass"}, RejectionReason.PROGRAM_FAILED, "accepts an empty input"),
        ({"generator": "def generate(*_): return '1 2'"}, RejectionReason.WEAK_TESTS, "distinct inputs"),
        ({"checker": "def check(*_): return True"}, RejectionReason.WEAK_TESTS, "constant output"),
        ({"wrong": REFERENCE}, RejectionReason.WEAK_TESTS, "wrong or slow program"),
        ({"checker": "none"}, RejectionReason.REFUTED, "brute force"),
    ],
)
async def test_a_flawed_problem_is_rejected(sandbox, changes, reason, detail):
    rejection = await write_and_verify(sandbox, **changes)
    assert rejection.reason == reason
    assert detail in rejection.detail

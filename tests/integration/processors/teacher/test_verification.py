import dataclasses

import pytest
from msgspec.structs import replace

from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Evidence
from funicular.schemas.protocols import Completion
from funicular.schemas.text import MAX_REPLY_CHARS
from harness.teacher import (
    CHILD,
    CODE_SEED,
    ERROR_FREE_TEACHER,
    RecordingModel,
    ScriptedModel,
    create_request,
    create_teacher,
)

pytestmark = pytest.mark.asyncio(loop_scope="session")


def create_judge_model(verdict="solvable", confidence="0.9"):
    return ScriptedModel(
        f"<reason>Read it.</reason><missing>the size</missing><verdict>{verdict}</verdict>"
        f"<confidence>{confidence}</confidence>"
    )


def create_solver_model(*answers):
    return ScriptedModel(*(f"Multiply the two numbers. \\boxed{{{answer}}}" for answer in answers))


async def verify_claim(problem, sandbox, solver, judge=None):
    teacher = create_teacher(None, sandbox, solver=solver, judge=judge or create_judge_model())
    return await teacher.verifier.verify_claim(problem)


@pytest.mark.parametrize(
    ("answers", "expected_outcome", "expected_sample_count"),
    [
        ([42], Evidence.EXECUTED, 3),
        ([42, 41, 42], Evidence.EXECUTED, 5),
        ([1, 2, 3, 42], Evidence.EXECUTED, 7),
        ([41, "41.0", "82/2"], RejectionReason.REFUTED, 3),
        ([1, 2, 3, 4, 5], RejectionReason.UNVERIFIED, 5),
        ([42, 41, 42, 41, 42, 41], RejectionReason.UNVERIFIED, 6),
        (["\\text{ill-posed}"], RejectionReason.UNSOLVABLE, 3),
    ],
)
async def test_sampling_stops_when_vote_is_decided(answers, expected_outcome, expected_sample_count, sandbox):
    solver = create_solver_model(*answers)
    result = await verify_claim(CHILD, sandbox, solver)
    assert (result.evidence if isinstance(expected_outcome, Evidence) else result.reason) == expected_outcome
    assert sum(request.n for request in solver.requests) == expected_sample_count
    assert len({request.seed for request in solver.requests}) == len(solver.requests)


async def test_solver_and_judge_prompts_omit_claim_and_program(sandbox):
    solver, judge = create_solver_model(42), create_judge_model()
    await verify_claim(CHILD, sandbox, solver, judge)
    prompts = " ".join(message.content for request in solver.requests + judge.requests for message in request.messages)
    assert CHILD.statement in prompts and "42" not in prompts and "7 * 6" not in prompts


async def test_stored_solution_has_worked_steps_and_correct_answer(sandbox):
    answer_only = Completion(text="\\boxed{42}", completion_tokens=10)
    worked_solution = Completion(text="<think>hm</think>7 * 6 = \\boxed{42} rolls", completion_tokens=30)
    wrong_solution = Completion(text="Add: \\boxed{13}", completion_tokens=900)
    solver = ScriptedModel(answer_only, worked_solution, wrong_solution, answer_only)
    problem = await verify_claim(CHILD, sandbox, solver)
    assert (problem.solution, problem.reasoning_tokens) == ("7 * 6 = \\boxed{42} rolls", 10)


@pytest.mark.parametrize(("repeat_count", "is_stored"), [(1, True), (MAX_REPLY_CHARS, False)])
async def test_reasoning_of_stored_solution_is_kept_unless_oversized(sandbox, repeat_count, is_stored):
    completions = [
        Completion(text=f"{'So ' * length}7 * 6 = \\boxed{{42}}", reasoning=f"Thought {length}." * repeat_count)
        for length in (3, 1, 2)
    ]
    problem = await verify_claim(CHILD, sandbox, ScriptedModel(*completions))
    assert (problem.solution, problem.reasoning) == (completions[2].text, "Thought 2." if is_stored else None)


async def test_claim_is_unverified_without_any_worked_solution(sandbox):
    rejection = await verify_claim(CHILD, sandbox, ScriptedModel("The answer is \\boxed{42}."))
    assert rejection.reason == RejectionReason.UNVERIFIED


@pytest.mark.parametrize("program", [None, "print(42)"])
async def test_claim_without_computing_program_needs_consensus_margin(program, sandbox):
    solver = create_solver_model(42)
    problem = await verify_claim(replace(CHILD, program=program), sandbox, solver)
    assert (problem.evidence, problem.program) == (Evidence.CONSENSUS, None)
    assert sum(request.n for request in solver.requests) == 4


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"program": "print(7 + 6)"}, RejectionReason.PROGRAM_FAILED),
        ({"program": "print(7 * 6); 1 / 0"}, RejectionReason.PROGRAM_FAILED),
        ({"program": "7 * 6"}, RejectionReason.PROGRAM_FAILED),
        ({"program": "import numpy"}, RejectionReason.UNVERIFIED),
        ({"program": "while True: pass"}, RejectionReason.UNVERIFIED),
        ({"statement": "What is 7 times 6? \\boxed{42}"}, RejectionReason.MALFORMED),
        ({"statement": "What is 7 times 6?\n**Answer:** 42"}, RejectionReason.MALFORMED),
        ({"statement": "Prove that 7 times 6 is even."}, RejectionReason.MALFORMED),
        ({"statement": "Double the trays in the original problem."}, RejectionReason.MALFORMED),
        ({"statement": "Count the rolls in the figure below."}, RejectionReason.MALFORMED),
        ({"statement": "7 times 6 is (A) 41 (B) 42 (C) 43"}, RejectionReason.MALFORMED),
        ({"statement": "What is $\frac{84}{2}$?"}, RejectionReason.MALFORMED),
        ({"statement": "long " * 5000}, RejectionReason.TOO_LARGE),
        ({"answer": "Yes."}, RejectionReason.MALFORMED),
    ],
)
async def test_format_or_program_error_is_rejected_without_model_request(fields, reason, sandbox):
    model = ScriptedModel("")
    assert (await verify_claim(replace(CHILD, **fields), sandbox, model, model)).reason == reason
    assert not model.requests


@pytest.mark.parametrize(
    ("verdict", "confidence", "reason"),
    [
        ("**Unsolvable**", "95%", RejectionReason.UNSOLVABLE),
        ("unsolvable", "0.3", RejectionReason.UNVERIFIED),
        ("solvable", "0.3", RejectionReason.UNVERIFIED),
        ("unsure", "0.9", RejectionReason.UNVERIFIED),
        ("not solvable", "0.9", RejectionReason.UNVERIFIED),
        ("solvable, unsolvable or unsure", "0.9", RejectionReason.UNVERIFIED),
        ("solvable", "7", RejectionReason.UNVERIFIED),
    ],
)
async def test_unsolvable_requires_confident_judge(verdict, confidence, reason, sandbox):
    solver = create_solver_model(42)
    assert (await verify_claim(CHILD, sandbox, solver, create_judge_model(verdict, confidence))).reason == reason
    assert not solver.requests


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"answer": "def twice(x):\n    return x + 2"}, RejectionReason.PROGRAM_FAILED),
        ({"tests": "assert twice(2) is not None"}, RejectionReason.WEAK_TESTS),
        ({"tests": "assert 2 == 2"}, RejectionReason.MALFORMED),
        ({"tests": "assert twice(2) =="}, RejectionReason.PROGRAM_FAILED),
        ({"tests": f"{CODE_SEED.answer}\n{CODE_SEED.tests}"}, RejectionReason.MALFORMED),
        ({"statement": "Write a function that doubles a number."}, RejectionReason.MALFORMED),
    ],
)
async def test_code_problem_with_invalid_or_weak_tests_is_rejected(fields, reason, sandbox):
    assert (await verify_claim(replace(CODE_SEED, **fields), sandbox, ScriptedModel(""))).reason == reason


async def test_code_problem_requires_passing_blind_solutions(sandbox):
    passing_reply, failing_reply = (
        f"Like so.\n```python\ndef twice(x):\n    return x {operator} x\n```" for operator in "+*"
    )
    problem = await verify_claim(CODE_SEED, sandbox, ScriptedModel(failing_reply, passing_reply))
    assert (problem.evidence, problem.solution, problem.answer) == (Evidence.EXECUTED, passing_reply, CODE_SEED.answer)
    assert (await verify_claim(CODE_SEED, sandbox, ScriptedModel(failing_reply))).reason == RejectionReason.UNVERIFIED


async def test_program_output_in_python_notation_is_compared_by_judge(sandbox):
    problem = replace(CHILD, answer="6, 7", program="print(sorted([7, 6]))")
    teacher = create_teacher(ScriptedModel("<verdict>same</verdict>"), sandbox)
    assert await teacher.verifier.run_program(problem) == Evidence.EXECUTED


@pytest.mark.parametrize(("tie_rate", "solver_call_count"), [(0.0, 1), (1.0, 0)])
async def test_solver_is_called_only_for_a_child_that_the_ranker_accepts(tie_rate, solver_call_count, sandbox):
    solver = RecordingModel(ERROR_FREE_TEACHER)
    teacher = create_teacher(dataclasses.replace(ERROR_FREE_TEACHER, tie_rate=tie_rate), sandbox, solver=solver)
    outcome = await teacher.generate_child(create_request("increase"))
    assert len(solver.requests) == solver_call_count
    if tie_rate:
        assert outcome.reason == RejectionReason.TIED
    else:
        assert (outcome.evidence, outcome.difficulty) == (Evidence.EXECUTED, 2.0)

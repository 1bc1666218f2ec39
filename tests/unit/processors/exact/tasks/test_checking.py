import json

import pytest
from msgspec.structs import replace

from funicular import client
from funicular.processors import grader
from funicular.processors.attempt_grading import grade_attempt
from funicular.processors.exact.tasks.checking import check_response
from funicular.processors.exact.tasks.constructions import parse_integers
from funicular.processors.exact.tasks.protocol import UnparsableAnswerError
from funicular.processors.router import is_judge_needed
from funicular.processors.verifier import Verifier
from funicular.schemas.outcomes import Attempt, RejectionReason, Verdict
from funicular.schemas.problem import Problem
from funicular.schemas.protocols import Completion, FinishReason
from funicular.schemas.settings.pipeline import SolveSettings
from funicular.schemas.settings.teaching import TeachingSettings

# Both (1, 1, 0) and (0, 0, 1) turn the two lamps on.
PARAMETERS = {"switches": [[1], [2], [1, 2]], "targets": [1, 1], "modulus": 2}
CHECKER = json.dumps({"task": "switch_settings", "parameters": PARAMETERS})
PROBLEM = Problem.create_seed("Turn both lamps on.", "(1, 1, 0)", checker=CHECKER)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(1, -2, 3)", [1, -2, 3]),
        (r"\left\{ 1,\ 2 \right\}", [1, 2]),
        ("1,234,5", [1, 234, 5]),
        ("1{,}234, 2^{10}, 3^2", [1234, 1024, 9]),
        ("x_1 = 4, x_{2} = −5, a3=6", [4, -5, 6]),
        ("(x_1, x_2) = (7, 8)", [7, 8]),
        ("Button 1: 3, Button 2: 0", [3, 0]),
        (r"\text{Button } 1: 3,\ \text{Button } 2: 0", [3, 0]),
        (r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}", [1, 2, 3, 4]),
        (r"1 \to 2 \rightarrow 3 -> 4", [1, 2, 3, 4]),
        ("1-2-3", [1, 2, 3]),
        ("1, 2 and 3.", [1, 2, 3]),
        (r"\text{impossible}", []),
    ],
)
def test_integers_are_read_in_any_layout(text, expected):
    assert parse_integers(text) == expected


@pytest.mark.parametrize("text", [r"\frac{1}{2}, 3", r"1, \dots, 5", "1.5, 2", "2+3, 4", "9^{9999}", "1," * 20_000])
def test_other_notation_is_unparsable(text):
    with pytest.raises(UnparsableAnswerError):
        parse_integers(text)


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (r"So $\boxed{(0, 0, 1)}$.", Verdict.CORRECT),
        ("The answer is 3, 1 and 0.", Verdict.CORRECT),
        ("Final answer:\n0\n0\n1", Verdict.CORRECT),
        ("The answer is 1, 0, 1.\n\n0, 0, 1", Verdict.WRONG),  # a second candidate gets no second check
        ("Final answer:\n1\n0\n1", Verdict.WRONG),
        (r"\boxed{1, 0, 1}", Verdict.WRONG),
        (r"\boxed{1, 0, 1} or \boxed{0, 0, 1}", Verdict.WRONG),
        (r"<think>\boxed{0, 0, 1}", Verdict.WRONG),
        (r"\boxed{0, 0, \frac{2}{2}}", Verdict.UNKNOWN),
    ],
)
async def test_attempt_is_graded_by_the_task(response, expected):
    attempt = await grade_attempt(PROBLEM, Completion(text=response, finish=FinishReason.STOP), None)
    assert attempt.verdict == expected


@pytest.mark.parametrize(
    "template", ["The answer is {}.\n\n{}", "Answer: {}\n\n```\n{}\n```", "So it is {}.\n\nOr else:\n{}"]
)
def test_unboxed_response_with_two_candidates_passes_in_at_most_one_order(template):
    valid, invalid = "(0, 0, 1)", "(1, 0, 1)"
    verdicts = [check_response(CHECKER, template.format(*pair)) for pair in ((valid, invalid), (invalid, valid))]
    assert verdicts.count(Verdict.CORRECT) <= 1


@pytest.mark.parametrize("checker", [CHECKER.replace("switch_", "removed_"), CHECKER.replace("modulus", "m"), "["])
def test_unusable_checker_gives_no_verdict(checker):
    assert check_response(checker, r"\boxed{0, 0, 1}") == Verdict.UNKNOWN


async def test_verifier_applies_the_checker_to_the_stored_answer():
    verifier = Verifier(TeachingSettings(), None, None, None)
    assert await verifier.verify_problem(PROBLEM) == PROBLEM
    assert (await verifier.verify_problem(replace(PROBLEM, answer="1, 1, 1"))).reason == RejectionReason.MALFORMED
    assert (await verifier.verify_problem(replace(PROBLEM, checker="{}"))).reason == RejectionReason.UNVERIFIED


def test_judge_does_not_compare_a_construction_with_the_reference():
    attempts = [Attempt(response="0, 0, 2/2", verdict=Verdict.UNKNOWN)]
    assert not is_judge_needed(PROBLEM, attempts, SolveSettings())
    assert is_judge_needed(replace(PROBLEM, checker=None), attempts, SolveSettings())


@pytest.mark.parametrize("reward", [client.reward, grader.reward])
def test_reward_function_refuses_a_row_with_a_checker(reward):
    assert reward(["4"], ["4"], checker=[None]) == [1.0]
    with pytest.raises(ValueError, match="checker"):
        reward([r"\boxed{0, 0, 1}"], [PROBLEM.answer], checker=[CHECKER])

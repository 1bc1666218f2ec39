"""The generator's reward, with a simulated solver, judge and ranker."""

import pytest
from msgspec.structs import replace

from funicular.schemas.problem import Problem
from funicular.schemas.protocols import Completion, FinishReason
from funicular.training.generator import PolicyAdapter
from funicular.training.generator_reward import GeneratorReward
from harness.teacher import ERROR_FREE_TEACHER, ScriptedModel, create_request, create_teacher

PREMISE, QUESTION = "At the mill, a ledger starts at 100. Ana adds 20. Bo removes 5.", "What is the final count?"
PARENT = Problem.create_seed(f"{PREMISE} {QUESTION}", "115").with_difficulty(1.0)
HARDER_STATEMENT = (
    f"A ledger starts at 10. Cy multiplies it by 3, Di adds 7, then Ed removes 2 and Flo adds 1. {QUESTION}"
)
PADDING = (
    "The office has green shutters, a slow clock, two cats, and a window over the harbour where gulls gather. "
    "Visitors often remark upon its carved door, which came by barge from a town whose name nobody now recalls. "
    "In winter the stove smokes, ink thickens, and clerks wear mittens while telling stories of older floods. "
)


def create_completion(statement, answer):
    return Completion(text=f"<program>none</program><statement>{statement}</statement><answer>{answer}</answer>")


VALID_COMPLETION = create_completion(HARDER_STATEMENT, 36)
INVALID_COMPLETIONS = {
    "truncated": replace(VALID_COMPLETION, finish=FinishReason.LENGTH),
    "malformed": Completion(text=HARDER_STATEMENT),
    "wrong answer": create_completion(HARDER_STATEMENT, 37),
    "ill-posed": create_completion(HARDER_STATEMENT.replace("adds 7", "adds an amount"), 30),
    "copy of parent": create_completion(PARENT.statement, 115),
    "parent with other numbers": create_completion(PARENT.statement.replace("100", "300"), 315),
    "parent with padding": create_completion(f"{PADDING}{PREMISE} {QUESTION}", 115),
    "parent with no-op steps": create_completion(f"{PREMISE} Cy adds 0. Di removes 0. {QUESTION}", 115),
    "easier": create_completion(f"One ledger starts at 8 and Jo adds 1. {QUESTION}", 9),
}


async def compute_rewards(*completions, gain_estimator=None, difficulty=2.0, **models_by_role):
    policy, request = PolicyAdapter(), create_request("increase", PARENT, difficulty=difficulty)
    teacher = create_teacher(ERROR_FREE_TEACHER, None, teacher=policy, **models_by_role)
    children = [await policy.parse_completion(teacher.writer, request, completion) for completion in completions]
    reward = GeneratorReward(teacher.verifier, teacher.judge, teacher.ranker, gain_estimator)
    return await reward.compute_rewards([request] * len(completions), children)


async def compute_reward(completion, **options):
    (reward,) = await compute_rewards(completion, **options)
    return reward


@pytest.mark.parametrize("case", INVALID_COMPLETIONS)
async def test_invalid_completion_is_penalized(case):
    assert await compute_reward(INVALID_COMPLETIONS[case]) < 0


async def test_valid_harder_problem_is_rewarded():
    assert await compute_reward(VALID_COMPLETION) > 0.8


async def test_padding_lowers_reward():
    unpadded_reward, padded_reward, triple_padded_reward, repetitive_reward = [
        await compute_reward(create_completion(padding + HARDER_STATEMENT, 36))
        for padding in ("", PADDING, PADDING * 3, "Think hard. " * 17)
    ]
    assert unpadded_reward > 1.5 * padded_reward > 5 * triple_padded_reward > 0 and repetitive_reward < unpadded_reward


async def test_recent_duplicate_is_penalized_and_equal_difficulty_gets_zero():
    original_reward, duplicate_reward, equal_difficulty_reward = await compute_rewards(
        VALID_COMPLETION,
        create_completion(HARDER_STATEMENT.replace("10", "20"), 66),
        create_completion(f"Some ledger starts at 50, Gus removes 9, Hal multiplies it by 2. {QUESTION}", 82),
    )
    assert duplicate_reward < equal_difficulty_reward == 0 < original_reward


async def test_confidence_match_and_gain_scale_reward():
    baseline = await compute_reward(VALID_COMPLETION)
    uncertain_judge = ScriptedModel("<verdict>solvable</verdict><confidence>0.6</confidence>")
    assert await compute_reward(VALID_COMPLETION, judge=uncertain_judge) == pytest.approx(baseline * 0.6 / 0.9)
    assert await compute_reward(VALID_COMPLETION, gain_estimator=lambda problem: 0.5) == pytest.approx(baseline * 1.5)
    assert await compute_reward(VALID_COMPLETION, difficulty=8.0) < baseline


async def test_reward_is_none_if_child_cannot_be_checked():
    assert await compute_reward(VALID_COMPLETION, judge=ScriptedModel("no verdict")) is None

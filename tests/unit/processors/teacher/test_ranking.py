import re

import pytest
from msgspec.structs import replace

from funicular.processors.teacher import get_chain_end
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Problem, Subject
from funicular.schemas.protocols import Completion
from harness.teacher import (
    CHILD,
    CODE_SEED,
    ERROR_FREE_TEACHER,
    SEED,
    RecordingModel,
    ScriptedModel,
    create_request,
    create_teacher,
)

HARDER, TIED, EASIER = "{parent} < {child}", "{parent} = {child}", "{child} < {parent}"


class FixedRankingModel:
    """Ranks `SEED` and one child in the order of `order_template`, regardless of their order in the prompt."""

    name = "fixed-ranking"

    def __init__(self, order_template, child_rating):
        self.order_template = order_template
        self.child_rating = child_rating

    async def complete(self, request):
        parent_number = int(re.search(r"(\d)\. <problem>\nA shelf", request.messages[-1].content)[1])
        child_number = 3 - parent_number
        text = (
            f"<order>{self.order_template.format(parent=parent_number, child=child_number)}</order><ratings>\n"
            f"{child_number} | {self.child_rating} | Counting & Probability | Product rule, casework, casework\n"
            f"| {parent_number} | 1.5 | algebra | sums |\n</ratings>"
        )
        return [Completion(text=text)]


async def rank_problem(model, problem, parent):
    return await create_teacher(model, None).ranker.rank_problem(problem, parent)


@pytest.mark.parametrize(
    ("agent", "order", "rating", "expected_difficulty"),
    [
        ("increase", HARDER, 3.2, 3.2),
        ("increase", HARDER, 1.0, 1.55),
        ("increase", "{parent}\x1f< {child}", 3.2, 3.2),  # \x1f matches \s, but int() does not strip it
        ("reduce", EASIER, 0.4, 0.4),
        ("reduce", EASIER, 2.0, 1.425),
        ("reverse", HARDER, 2.0, 2.0),
    ],
)
async def test_child_rating_is_clamped_to_agent_direction(agent, order, rating, expected_difficulty):
    child = await rank_problem(FixedRankingModel(order, rating), replace(CHILD, agent=agent), SEED)
    assert (child.difficulty, child.subject) == (expected_difficulty, Subject.COUNTING_AND_PROBABILITY)
    assert child.skills == ("product_rule", "casework")


@pytest.mark.parametrize(
    ("agent", "order", "rating"),
    [("increase", EASIER, 3.0), ("reduce", TIED, 1.0), ("diversify", HARDER, 4.0), ("diversify", EASIER, 0.2)],
)
async def test_child_in_wrong_direction_is_rejected(agent, order, rating):
    rejection = await rank_problem(FixedRankingModel(order, rating), replace(CHILD, agent=agent), SEED)
    assert (rejection.reason, get_chain_end(rejection)) == (RejectionReason.WRONG_DIRECTION, "easier")


async def test_increase_that_ties_with_its_parent_is_rejected_and_the_chain_continues():
    rejection = await rank_problem(FixedRankingModel(TIED, 3.0), CHILD, SEED)
    assert (rejection.reason, get_chain_end(rejection)) == (RejectionReason.TIED, None)


@pytest.mark.parametrize(
    ("parent", "agent", "order", "rating", "expected_difficulty"),
    [
        (SEED.with_difficulty(3.5), "increase", HARDER, 2.0, 2.0),
        (SEED.with_difficulty(0.3), "reduce", EASIER, 1.2, 1.2),
        (SEED.with_difficulty(2.2), "increase", HARDER, 2.0, 2.25),
        (replace(SEED.with_difficulty(3.5), agent="increase"), "increase", HARDER, 2.0, 3.55),
    ],
)
async def test_child_does_not_inherit_off_scale_seed_difficulty(parent, agent, order, rating, expected_difficulty):
    child = await rank_problem(FixedRankingModel(order, rating), replace(CHILD, agent=agent), parent)
    assert child.difficulty == expected_difficulty


@pytest.mark.parametrize(("order", "rating"), [("1", 2), ("1 < 1", 2), ("1 < 2 < 3", 2), ("1 > 2", 2), ("1 < 2", 11)])
async def test_invalid_ranking_is_unverified_after_three_attempts(order, rating):
    model = RecordingModel(FixedRankingModel(order, rating))
    rejection = await rank_problem(model, CHILD, SEED)
    assert (rejection.reason, get_chain_end(rejection)) == (RejectionReason.UNVERIFIED, None)
    assert len({request.seed for request in model.requests}) == 3


async def test_statements_are_shuffled_in_prompt():
    model, writer = RecordingModel(ERROR_FREE_TEACHER), create_teacher(ERROR_FREE_TEACHER, None).writer
    for index in range(12):
        child = await writer.write_child(create_request("increase", id=str(index)))
        assert (await rank_problem(model, child, SEED)).difficulty == 2.0
    prompts = [request.messages[-1].content for request in model.requests]
    assert {prompt.startswith("1. <problem>\nA shelf") for prompt in prompts} == {True, False}


async def test_seed_gets_only_missing_fields_and_is_never_rejected():
    model = ScriptedModel("<ratings>1 | 3.5 | geometry | angles</ratings>")
    unrated_seed = Problem.create_seed("Find the angle.", "30")
    seed = await rank_problem(model, unrated_seed, None)
    assert (seed.level, seed.subject, seed.skills) == (4, Subject.GEOMETRY, ("angles",))
    seed = await rank_problem(model, replace(SEED, subject=Subject.ALGEBRA), None)
    assert (seed.difficulty, seed.subject) == (1.5, Subject.ALGEBRA)
    assert (await rank_problem(model, CODE_SEED, None)).subject == Subject.PROGRAMMING
    assert await rank_problem(ScriptedModel("No idea."), unrated_seed, None) == unrated_seed


async def test_difficulty_is_estimated_from_parent_without_model():
    assert (await rank_problem(None, CHILD, SEED)).difficulty == 1.65

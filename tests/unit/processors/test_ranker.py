"""Test that an unrated problem keeps a null level and can still be scheduled."""

from funicular.processors import exact, ranker
from funicular.processors.curriculum import Curriculum
from funicular.processors.plugins import Direction, FunctionAgent, Rewrite
from funicular.schemas.events import RewriteRequest
from funicular.schemas.problem import Agent, Engine, Problem, Route, Subject
from funicular.schemas.settings.curriculum import CurriculumSettings
from funicular.schemas.settings.pipeline import OrderSettings
from funicular.schemas.statistics import RowAttributes

UNRATED_SEED = Problem.create_seed(
    "Find the least number of colours for a tiling of the plane by convex heptagons.", "4"
)


def test_unrated_seed_and_plugin_child_have_no_level():
    seed = ranker.complete_rating(ranker.parse_seed(UNRATED_SEED), forecast=0.9)
    assert (seed.level, seed.difficulty, seed.forecast) == (None, None, 0.9)

    rewrite = Rewrite(statement="What is 4 mod 3?", answer="1", solution="1", subject=Subject.NUMBER_THEORY)
    agent = FunctionAgent(name="modulo", route=Route.UP, direction=Direction.HARDER, rewrite=lambda *_: rewrite)
    child = ranker.complete_rating(
        exact.rewrite_problem(agent.to_spec(), RewriteRequest(id="1", agent="modulo", engine=Engine.EXACT, parent=seed))
    )
    assert (child.level, child.difficulty, child.subject) == (None, None, Subject.NUMBER_THEORY)


def test_existing_level_is_preserved():
    seed = ranker.complete_rating(Problem.create_seed(UNRATED_SEED.statement, "4", level=6))
    assert (seed.level, seed.difficulty) == (6, 5.5)


def test_unrated_row_matches_only_order_without_level_limits():
    attributes = RowAttributes("modulo", Engine.EXACT, Subject.OTHER, None, Route.UP, 1.0, False)
    assert OrderSettings().matches_row(attributes)
    assert not OrderSettings(max_level=2).matches_row(attributes)
    assert not OrderSettings(min_level=2).matches_row(attributes)


def test_curriculum_uses_estimated_difficulty_for_unrated_problems():
    curriculum = Curriculum(CurriculumSettings())
    symbolic_seed = Problem.create_seed(r"Evaluate $\sum_{k=1}^{\infty} \frac{\sin k}{k^3}$ in terms of $\pi$.", "1")
    assert (
        curriculum.create_rewrite_target(symbolic_seed, Agent.REVERSE).difficulty
        > 1
        > curriculum.create_rewrite_target(UNRATED_SEED, Agent.REVERSE).difficulty
    )

from random import Random

import pytest

from funicular.processors.agents.dispatch import Dispatcher
from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.exact import read_seed, rewrite_problem
from funicular.processors.exact.operator_graphs import compose
from funicular.schemas.errors import UserError
from funicular.schemas.events import RewriteRequest
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Engine, Pool, Problem, Subject
from funicular.schemas.settings import TeachingSettings
from harness.teacher import ERROR_FREE_TEACHER
from support.worked_problems import create_worked_seed

PARENT = compose(Subject.ALGEBRA, 0.8, Random(2))


async def write_child(agent, engine, teacher=ERROR_FREE_TEACHER):
    dispatcher = Dispatcher(TeachingSettings(), BUILTIN_AGENTS, teacher)
    return await dispatcher.write_child(RewriteRequest(id="request", agent=agent, engine=engine, parent=PARENT))


@pytest.mark.parametrize("engine", Engine)
async def test_request_runs_on_its_engine_and_becomes_child_origin(engine):
    child = await write_child("reduce", engine)
    assert (child.engine, child.origin, child.pool) == (engine, "request", Pool.TRAIN)


async def test_model_request_without_teacher_is_rejected():
    assert (await write_child("reduce", Engine.MODEL, teacher=None)).reason == RejectionReason.NO_REWRITE


@pytest.mark.parametrize(("engine", "error_type"), [(Engine.MODEL, UserError), (Engine.EXACT, ValueError)])
async def test_unknown_agent_raises(engine, error_type):
    with pytest.raises(error_type, match="no agent named translate"):
        await write_child("translate", engine)


@pytest.mark.parametrize(
    ("agent", "parent", "strategy", "expected"),
    [
        ("reduce", create_worked_seed(0), None, ("hint", Pool.TRAIN)),
        ("increase", create_worked_seed(0), None, ("compose", Pool.VALIDATION)),
        ("increase", read_seed(create_worked_seed(0)), None, ("extra_step", Pool.VALIDATION)),
        ("increase", read_seed(create_worked_seed(0)), "compose", ("compose", Pool.VALIDATION)),
    ],
)
async def test_fallback_runs_if_there_is_no_graph_rewrite_or_it_is_requested(agent, parent, strategy, expected):
    components = (create_worked_seed(5),)
    request = RewriteRequest(
        id="request", agent=agent, engine=Engine.EXACT, parent=parent, strategy=strategy, components=components
    )
    child = await Dispatcher(TeachingSettings(), BUILTIN_AGENTS, None).write_child(request)
    assert (child.strategy, child.pool, child.origin) == (*expected, "request")


@pytest.mark.parametrize("agent", ["reduce", "increase"])
async def test_graph_rejection_is_kept_if_the_fallback_has_no_input(agent):
    request = RewriteRequest(id="request", agent=agent, engine=Engine.EXACT, parent=Problem.create_seed("2 + 3?", "5"))
    rejection = await Dispatcher(TeachingSettings(), BUILTIN_AGENTS, None).write_child(request)
    assert rejection == rewrite_problem(BUILTIN_AGENTS[agent], request)

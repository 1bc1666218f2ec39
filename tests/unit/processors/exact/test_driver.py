import json
from random import Random

import pytest
from msgspec.structs import replace

from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.exact import read_seed, rewrite_problem
from funicular.processors.exact.operator_graphs import compose
from funicular.schemas.agents import AgentSpec
from funicular.schemas.events import RewriteRequest
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Domain, Engine, Pool, Problem, Route, Subject

WORD_PROBLEM = Problem.create_seed(
    "Ann has 12 apples. She buys 5 more apples and then eats 3 apples. How many apples does she have now?",
    "14",
    solution="Ann has 12 + 5 = <<12+5=17>>17 apples.\nShe has 17 - 3 = <<17-3=14>>14 apples left.",
)
SEEDS_BY_GRAPH_TYPE = {"story": WORD_PROBLEM, "calculus": compose(Subject.ALGEBRA, 0.8, Random(2))}


def rewrite_seed(agent, seed):
    request = RewriteRequest(id="request", agent=agent.name, engine=Engine.EXACT, parent=read_seed(seed))
    return rewrite_problem(agent, request)


def get_graph_type(problem):
    return json.loads(problem.graph)["type"]


@pytest.mark.parametrize("graph_type", SEEDS_BY_GRAPH_TYPE)
@pytest.mark.parametrize(("agent", "pool"), [("reduce", Pool.TRAIN), ("increase", Pool.VALIDATION)])
def test_child_has_parent_graph_type_and_agent_pool(graph_type, agent, pool):
    child = rewrite_seed(BUILTIN_AGENTS[agent], SEEDS_BY_GRAPH_TYPE[graph_type])
    assert (get_graph_type(child), child.pool) == (graph_type, pool)
    assert child == rewrite_seed(BUILTIN_AGENTS[agent], SEEDS_BY_GRAPH_TYPE[graph_type])


@pytest.mark.parametrize(
    "graph", ["", "7", '{"type": 7}', '{"type": "other"}', '{"a": ' + "[" * 100_000, '{"type": "\ud800"}'], ids=len
)
def test_graph_of_unknown_type_is_replaced_by_derived_graph(graph):
    assert get_graph_type(read_seed(replace(WORD_PROBLEM, graph=graph))) == "story"


def test_code_seed_has_no_graph_and_no_exact_rewrite():
    seed = replace(SEEDS_BY_GRAPH_TYPE["calculus"], domain=Domain.CODE)
    assert read_seed(seed).graph is None
    assert rewrite_seed(BUILTIN_AGENTS["reduce"], seed).reason == RejectionReason.NO_REWRITE


@pytest.mark.parametrize("graph_type", SEEDS_BY_GRAPH_TYPE)
def test_agent_that_engine_does_not_implement_has_no_rewrite(graph_type):
    agent = AgentSpec(name="other", route=Route.UP, requires_graph=True)
    assert rewrite_seed(agent, SEEDS_BY_GRAPH_TYPE[graph_type]).reason == RejectionReason.NO_REWRITE

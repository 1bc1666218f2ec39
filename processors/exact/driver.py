"""Runs seeds and rewrite requests on the exact engine that matches their graph."""

from random import Random

import msgspec
from msgspec.structs import replace

from ...schemas.agents import AgentSpec
from ...schemas.events import RewriteRequest
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Domain, Problem
from ...schemas.text import derive_random_seed
from .operator_graphs import OperatorGraphEngine
from .protocol import ExactEngine
from .tasks.engine import TaskEngine
from .word_problems import WordProblemEngine

# The default engine derives a graph from a seed's worked solution, so it takes the seeds that have no usable graph.
_DEFAULT_ENGINE: ExactEngine = WordProblemEngine()
_ENGINES: dict[str, ExactEngine] = {
    engine.graph_type: engine for engine in (_DEFAULT_ENGINE, OperatorGraphEngine(), TaskEngine())
}


class _GraphHeader(msgspec.Struct):
    type: str


_HEADER_DECODER = msgspec.json.Decoder(_GraphHeader)


def read_seed(seed: Problem) -> Problem:
    """Return `seed` with a graph and a difficulty if an engine can represent it, and with no graph otherwise."""
    if seed.task is not None:  # only the task's engine can confirm these columns
        seed = replace(seed, task=None, complexity=None)
    if seed.domain != Domain.MATH:
        return replace(seed, graph=None)
    return _select_engine(seed.graph).read_seed(seed)


def rewrite_problem(agent: AgentSpec, request: RewriteRequest) -> Problem | Rejection:
    """Return the child of `request.parent` that `agent` writes. The same `request` always gives the same child."""
    rng = Random(derive_random_seed(request.id))
    child = agent.rewrite(request, rng) if agent.rewrite else _rewrite_graph(agent.name, request, rng)
    return child if isinstance(child, Rejection) else replace(child, pool=agent.pool)


def _rewrite_graph(agent: str, request: RewriteRequest, rng: Random) -> Problem | Rejection:
    parent = request.parent
    if parent.graph is None:
        return Rejection(RejectionReason.NO_REWRITE, "the parent has no worked steps that the exact engine can parse")
    engine = _select_engine(parent.graph)
    if isinstance(engine, TaskEngine):
        child = engine.rewrite_problem(agent, parent, rng, request.subject, request.difficulty, request.complexity)
    else:
        child = engine.rewrite_problem(agent, parent, rng, request.subject, request.difficulty)
    return child or Rejection(RejectionReason.NO_REWRITE, f"{agent} found no safe rewrite")


def _select_engine(graph: str | None) -> ExactEngine:
    if graph is None:
        return _DEFAULT_ENGINE
    try:
        return _ENGINES.get(_HEADER_DECODER.decode(graph).type, _DEFAULT_ENGINE)
    except msgspec.DecodeError, UnicodeError, RecursionError:  # a seed file can put any text in `graph`
        return _DEFAULT_ENGINE

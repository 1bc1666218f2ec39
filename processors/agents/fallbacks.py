"""The exact rewrites that need no graph: hints for `reduce`, and composition for `increase`."""

from random import Random

from msgspec.structs import replace

from ...schemas.agents import AgentSpec
from ...schemas.events import RewriteRequest
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Agent, Problem
from ...schemas.text import derive_random_seed
from ..exact.composition import COMPOSE_STRATEGY, can_compose, compose_problems
from ..exact.hints import HINT_STRATEGY, can_hint, write_hint


def select_fallback(agent_name: str, problem: Problem) -> str | None:
    """Return the strategy with which the agent can rewrite `problem` without a graph, or None if there is none."""
    strategy = get_fallback_strategy(agent_name, problem)
    is_applicable = can_compose if strategy == COMPOSE_STRATEGY else can_hint
    return strategy if strategy and is_applicable(problem) else None


def get_fallback_strategy(agent_name: str, problem: Problem) -> str | None:
    """Return the strategy that the agent would try on `problem`. `increase` shortens the hint of a hinted row."""
    if agent_name == Agent.INCREASE:
        return COMPOSE_STRATEGY if problem.hint_fraction is None else HINT_STRATEGY
    return HINT_STRATEGY if agent_name == Agent.REDUCE else None


def can_fall_back(agent_name: str, request: RewriteRequest) -> bool:
    """Return whether `request` has the input of the agent's fallback: a solution to hint from, or components."""
    strategy = get_fallback_strategy(agent_name, request.parent)
    return can_hint(request.parent) if strategy == HINT_STRATEGY else bool(strategy and request.components)


def write_fallback(agent: AgentSpec, request: RewriteRequest) -> Problem | Rejection:
    """Return the hinted or composed child of `request.parent`. The same `request` always gives the same child."""
    strategy = get_fallback_strategy(agent.name, request.parent)
    if strategy is None or request.strategy not in (None, strategy):
        return Rejection(RejectionReason.NO_REWRITE, f"{agent.name} cannot apply {request.strategy} to the parent")
    rng = Random(derive_random_seed(request.id, strategy))
    if strategy == HINT_STRATEGY:
        child = write_hint(agent.name, request.parent, rng)
    else:
        child = compose_problems(agent.name, request.parent, request.components, rng)
    return child if isinstance(child, Rejection) else replace(child, pool=agent.pool)

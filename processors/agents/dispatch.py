"""Dispatch of a rewrite request to the engine that it names."""

import asyncio
from collections.abc import Mapping

from msgspec.structs import replace

from ...schemas.agents import AgentSpec
from ...schemas.events import RewriteRequest
from ...schemas.outcomes import Rejection
from ...schemas.problem import Engine, Problem
from ...schemas.protocols import Model
from ...schemas.settings.teaching import TeachingSettings
from .. import exact
from ..function_runner import FunctionRunner, run_inline
from ..teacher import Writer
from .fallbacks import can_fall_back, write_fallback


class Dispatcher:
    """Runs any agent in `agents`, on the exact engine or on the `teacher` model."""

    def __init__(
        self,
        settings: TeachingSettings,
        agents: Mapping[str, AgentSpec],
        teacher: Model | None,
        run_function: FunctionRunner = run_inline,
    ) -> None:
        self._agents = agents
        self._run_function = run_function
        self._writer = Writer(settings, agents, teacher)

    async def write_child(self, request: RewriteRequest) -> Problem | Rejection:
        """Return one unverified child of `request.parent`, with `request.id` as its origin."""
        if request.engine == Engine.MODEL:
            child = await self._writer.write_child(request)
        else:
            agent = self._agents.get(request.agent)
            if agent is None or Engine.EXACT not in agent.engines:
                raise ValueError(f"the exact engine has no agent named {request.agent}; check teaching.plugins")
            may_use_plugin = agent.rewrite is not None or request.parent.task is not None
            child = await (run_inline if may_use_plugin else self._run_function)(_write_exact_child, agent, request)
        return child if isinstance(child, Rejection) else replace(child, origin=request.id)


async def _write_exact_child(agent: AgentSpec, request: RewriteRequest) -> Problem | Rejection:
    """Rewrite the parent's graph, and fall back to a hint or a composition if that gives no child."""
    if request.strategy is None:
        child = exact.rewrite_problem(agent, request)
        if isinstance(child, Problem) or not can_fall_back(agent.name, request):
            return child
    # The grader evaluates each expression in a hint, which can take too long for the event loop.
    return await asyncio.to_thread(write_fallback, agent, request)

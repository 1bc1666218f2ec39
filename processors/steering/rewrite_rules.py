"""Which agents can rewrite a parent, and when the exact engine should use a hint or a composition."""

from collections.abc import Collection, Mapping

from ...schemas.agents import AgentSpec
from ...schemas.events import StoredProblem
from ...schemas.problem import Agent, Engine, Problem, Route
from ...schemas.settings import Settings
from ...schemas.settings.pipeline import Routing
from ...schemas.text import derive_random_seed
from ..agents.fallbacks import get_fallback_strategy, select_fallback
from .frontier import RewriteTask

# Below this fraction of the target difficulty, one more step of a graph is too little, so compositions are mixed in.
_MAX_COMPOSITION_RATIO = 0.5


class RewriteRules:
    """Applies the routes, `steer.max_depth` and the limits of each engine to a parent."""

    def __init__(self, settings: Settings, agents: Mapping[str, AgentSpec], engines: Collection[Engine]) -> None:
        self._settings = settings
        self._agents = agents
        self._has_teacher = Engine.MODEL in engines
        self.can_rewrite_any_seed = self._has_teacher or any(agent.rewrite for agent in agents.values())

    def can_rewrite_seed(self, seed: Problem) -> bool:
        """Return False if `seed`, before it is parsed or attempted, can have no child on either route."""
        return (
            self.can_rewrite_any_seed
            or seed.graph is not None
            or any(select_fallback(agent, seed) for agent in (Agent.REDUCE, Agent.INCREASE))
        )

    def can_rewrite(self, parent: StoredProblem, agent: AgentSpec, engine: Engine, use_graph: bool) -> bool:
        """Return whether `agent` can write a child of `parent`. Without `use_graph`, its graph is ignored."""
        problem, steer = parent.problem, self._settings.steer
        if not self._is_routed_to(parent, agent, engine):
            return False
        needs_graph = engine == Engine.EXACT and agent.requires_graph
        has_input = not needs_graph or (use_graph and problem.graph is not None)
        if has_input and problem.hint_fraction is None and problem.depth < steer.rewrite_depth_limit:
            return True
        if self._has_teacher and problem.graph is None and problem.engine != Engine.EXACT:
            return False  # hints and compositions are so much faster that they would displace the teacher's rows
        is_within_limit = steer.max_depth is None or problem.depth < steer.max_depth
        return needs_graph and is_within_limit and select_fallback(agent.name, problem) is not None

    def requires_fallback(self, problem: Problem, use_graph: bool) -> bool:
        """Return whether a built-in agent on the exact engine can only hint or compose `problem`."""
        return not use_graph or problem.graph is None or problem.depth >= self._settings.steer.rewrite_depth_limit

    def select_strategy(self, task: RewriteTask, target_difficulty: float) -> str | None:
        """Return "hint" or "compose" for the next request of `task`, or None for the agent's own rewrite."""
        problem = task.parent.problem
        if task.engine != Engine.EXACT or not self._agents[task.agent].requires_graph:
            return None
        if task.requires_fallback:
            return get_fallback_strategy(task.agent, problem)  # `can_rewrite` has checked that it applies
        if task.consecutive_failures:
            return select_fallback(task.agent, problem)
        is_far_below_target = (problem.difficulty or target_difficulty) < _MAX_COMPOSITION_RATIO * target_difficulty
        if task.agent == Agent.INCREASE and is_far_below_target and task.request_count % 2 == 0:
            return select_fallback(task.agent, problem)
        return None

    def _is_routed_to(self, parent: StoredProblem, agent: AgentSpec, engine: Engine) -> bool:
        problem = parent.problem
        if engine == Engine.MODEL and agent.extends_chain:
            if problem.chain_end is not None:
                return False
            if self._settings.teaching.unattended_chains and problem.agent in (Agent.SEED, agent.name):
                return True
        return self.select_route(parent) == agent.route

    def select_route(self, parent: StoredProblem) -> Route:
        match self._settings.steer.routing:
            case Routing.DIAGNOSED:
                return parent.diagnosis.route
            case Routing.UP:
                return Route.UP
            case Routing.RANDOM:
                return Route.UP if derive_random_seed("route", parent.problem.id) % 2 else Route.DOWN

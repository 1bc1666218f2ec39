"""The agent that rewrites a problem that the student passed, with the same reasoning in a new context or subject."""

from ....schemas.agents import AgentSpec, Direction
from ....schemas.problem import Agent, Route

SPEC = AgentSpec(
    name=Agent.DIVERSIFY.value,
    route=Route.UP,
    direction=Direction.SAME,
    requires_graph=True,
    has_prompt_files=True,
    changes_subject=True,
)

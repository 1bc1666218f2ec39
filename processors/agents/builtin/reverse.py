"""The agent that inverts a problem that the student failed: it states the answer and asks for one input value."""

from ....schemas.agents import AgentSpec, Direction
from ....schemas.problem import Agent, Route

SPEC = AgentSpec(
    name=Agent.REVERSE.value,
    route=Route.DOWN,
    direction=Direction.SAME,
    requires_graph=True,
    has_prompt_files=True,
    step_prior=(0.1, 0.0),
)

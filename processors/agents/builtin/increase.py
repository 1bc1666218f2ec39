"""The agent that increases the difficulty of a problem that the student passed."""

from ....schemas.agents import AgentSpec, Direction
from ....schemas.problem import Agent, Route

SPEC = AgentSpec(
    name=Agent.INCREASE.value,
    route=Route.UP,
    direction=Direction.HARDER,
    requires_graph=True,
    has_prompt_files=True,
    extends_chain=True,
    follows_target_difficulty=True,
    step_prior=(0.3, 0.5),
)

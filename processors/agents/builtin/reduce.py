"""The agent that simplifies a problem that the student failed."""

from ....schemas.agents import AgentSpec, Direction
from ....schemas.problem import Agent, Route

SPEC = AgentSpec(
    name=Agent.REDUCE.value,
    route=Route.DOWN,
    direction=Direction.EASIER,
    requires_graph=True,
    has_prompt_files=True,
    follows_target_difficulty=True,
    step_prior=(-0.3, 0.5),
)

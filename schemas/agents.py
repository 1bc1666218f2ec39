"""The description of an agent, from which it is scheduled, run and ranked."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from random import Random

from .events import RewriteRequest
from .outcomes import Rejection
from .problem import Agent, Engine, Pool, Problem, Route


class Direction(StrEnum):
    """The difficulty of an agent's children relative to their parents."""

    EASIER = "easier"
    SAME = "same"
    HARDER = "harder"


@dataclass(frozen=True, kw_only=True)
class AgentSpec:
    """Everything that is specific to one agent, built-in or plug-in."""

    name: str  # stored in the `agent` column
    route: Route  # the route of the parents that it rewrites
    direction: Direction = Direction.SAME

    # To run on `Engine.EXACT`, an agent sets one of these two fields.
    requires_graph: bool = False  # the `ExactEngine` of the parent's graph implements the agent
    rewrite: Callable[[RewriteRequest, Random], Problem | Rejection] | None = None

    # To run on `Engine.MODEL`, an agent sets one of these two fields.
    has_prompt_files: bool = False  # the teacher's task is in the prompt file NAME_DOMAIN.txt
    task: str | None = None

    extends_chain: bool = False  # on `Engine.MODEL`, each child is the next round of a hardening chain
    changes_subject: bool = False  # the curriculum may request a subject other than the parent's
    follows_target_difficulty: bool = False  # the requested difficulty sets how far a child moves in `direction`
    # The curriculum's initial intercept and slope of ln(child / parent) against ln(target / parent), in difficulty.
    step_prior: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name) or self.name == Agent.SEED:
            raise ValueError(f"invalid agent name {self.name!r}: use a snake-case name other than 'seed'")
        if self.route not in (Route.UP, Route.DOWN):
            raise ValueError(f"agent {self.name} has route {self.route!r}: use Route.UP or Route.DOWN")
        if self.direction not in list(Direction):
            raise ValueError(f"agent {self.name} has direction {self.direction!r}: use EASIER, SAME or HARDER")
        if not self.engines:
            raise ValueError(f"agent {self.name} cannot run: set requires_graph, rewrite, has_prompt_files or task")

    @property
    def pool(self) -> Pool:
        """The pool of its children."""
        return Pool.TRAIN if self.route == Route.DOWN else Pool.VALIDATION

    @property
    def engines(self) -> tuple[Engine, ...]:
        """The engines that can run it, with `Engine.EXACT` first."""
        is_supported = {
            Engine.EXACT: self.requires_graph or self.rewrite is not None,
            Engine.MODEL: self.has_prompt_files or self.task is not None,
        }
        return tuple(engine for engine in is_supported if is_supported[engine])

    @property
    def target_direction(self) -> Direction:
        """The direction in which steering can use it to approach a target difficulty, or `SAME` if it cannot."""
        return self.direction if self.follows_target_difficulty else Direction.SAME

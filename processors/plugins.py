"""The public API for user-defined agents, checks and tasks, and the plug-in loader. See docs/extending.md."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from pkgutil import resolve_name
from random import Random

from msgspec.structs import replace

from ..schemas.agents import AgentSpec, Direction
from ..schemas.errors import UserError
from ..schemas.events import RewriteRequest
from ..schemas.outcomes import Rejection, RejectionReason
from ..schemas.problem import Engine, Evidence, Problem, Route, Subject
from ..schemas.settings.teaching import TeachingSettings
from ..schemas.text import sanitize_text
from .child_difficulty import estimate_child_difficulty
from .exact.tasks.protocol import Instance, Task
lazy from .exact.tasks.registry import register_task

__all__ = ["Check", "Direction", "FunctionAgent", "Instance", "PromptAgent", "Rewrite", "Task", "load_plugins"]

ENTRY_POINT_GROUP = "funicular.plugins"


@dataclass(frozen=True, kw_only=True)
class PromptAgent:
    """An agent that gives `task` to the teacher. Its children are verified and ranked like those of any other agent."""

    name: str
    route: Route  # the route of the parents that it rewrites
    direction: Direction = Direction.SAME
    task: str

    def __post_init__(self) -> None:
        self.to_spec()  # validates now, so that a traceback points to the agent's definition

    def to_spec(self) -> AgentSpec:
        return AgentSpec(name=self.name, route=self.route, direction=self.direction, task=self.task)


@dataclass(frozen=True, kw_only=True)
class Rewrite:
    """The content of a child, as a `FunctionAgent` returns it."""

    statement: str
    answer: str
    solution: str
    tests: str | None = None
    subject: Subject | None = None  # defaults to the parent's subject


@dataclass(frozen=True, kw_only=True)
class FunctionAgent:
    """An agent whose `rewrite` function returns a child, or None to skip the parent. The answer is not verified."""

    name: str
    route: Route  # the route of the parents that it rewrites
    direction: Direction = Direction.SAME
    rewrite: Callable[[Problem, Random], Rewrite | None]

    def __post_init__(self) -> None:
        self.to_spec()  # validates now, so that a traceback points to the agent's definition

    def to_spec(self) -> AgentSpec:
        return AgentSpec(name=self.name, route=self.route, direction=self.direction, rewrite=self._write_child)

    def _write_child(self, request: RewriteRequest, rng: Random) -> Problem | Rejection:
        parent = request.parent
        rewrite = self.rewrite(parent, rng)
        if rewrite is None:
            return Rejection(RejectionReason.NO_REWRITE, f"{self.name} has no rewrite of this problem")
        statement, answer, solution = map(sanitize_text, (rewrite.statement, rewrite.answer, rewrite.solution))
        if not (statement.strip() and answer.strip() and solution.strip()):
            return Rejection(RejectionReason.MALFORMED, f"{self.name} returned an empty statement, answer or solution")
        child = parent.create_child(self.name, Engine.EXACT, statement, answer, solution=solution, tests=rewrite.tests)
        subject = Subject(rewrite.subject or parent.subject)
        child = replace(child, evidence=Evidence.CLAIMED, source=self.name, subject=subject)
        return estimate_child_difficulty(child, parent, self.direction)


@dataclass(frozen=True, kw_only=True)
class Check:
    """A filter on generated problems. `objection` returns the reason to reject a problem, or None to accept it."""

    name: str
    objection: Callable[[Problem], str | None]


Plugin = PromptAgent | FunctionAgent | Check


def load_plugins(settings: TeachingSettings) -> list[Plugin]:
    """Load the plug-ins that installed packages declare as entry points or `settings.plugins` names.

    Register the tasks among them, and return the distinct agents and checks.
    """
    installed_references = sorted(entry_point.value for entry_point in entry_points(group=ENTRY_POINT_GROUP))
    plugins: dict[Plugin, None] = {}
    for plugin in map(_load_plugin, (*installed_references, *settings.plugins)):
        if isinstance(plugin, Task):
            register_task(plugin)
        else:
            plugins[plugin] = None
    return list(plugins)


def _load_plugin(reference: str) -> Plugin | Task:
    try:
        plugin = resolve_name(reference)
    except Exception as error:
        raise UserError(
            f"cannot load the plug-in {reference} ({error}); "
            "write it as module:name, and install its package in Funicular's environment or put it on PYTHONPATH"
        ) from error
    if not isinstance(plugin, Plugin | Task):
        raise UserError(f"the plug-in {reference} must be a PromptAgent, a FunctionAgent, a Check or a Task")
    return plugin

"""Factories for minimal problems, diagnoses and events."""

from msgspec.structs import replace

from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.schemas.events import CuratedEvent, StoredProblem
from funicular.schemas.outcomes import Attempt, Diagnosis, Usage, Verdict
from funicular.schemas.problem import Engine, Evidence, Pool, Problem, Route


def create_seed(number=0, **fields):
    """Return a seed whose statement and id are determined by `number`. `fields` sets other `Problem` fields."""
    return Problem.create_seed(f"Seed number {number}?", "1", **{"graph": "{}"} | fields).with_difficulty(0.5)


def create_composable_seed(number, **fields):
    """Return a seed with no graph, whose answer and givens can be linked to those of another."""
    statement = f"A box holds {number} pens and 31 pencils. How many items does it hold?"
    return replace(Problem.create_seed(statement, str(number + 31)), **fields)


def create_child(parent, agent="reduce", number=0, **fields):
    """Return an exact-engine child of `parent`. Use a different `number` for each sibling from the same `agent`."""
    fields = {"solution": "The answer is 1.", "evidence": Evidence.DERIVED, "graph": "{}"} | fields
    fields.setdefault("pool", BUILTIN_AGENTS[agent].pool if agent in BUILTIN_AGENTS else Pool.VALIDATION)
    child = parent.create_child(agent, Engine.EXACT, f"Child {number} of {parent.id} by {agent}?", "1", **fields)
    return replace(child.with_difficulty(parent.difficulty), origin=fields.get("origin", f"request for {child.id}"))


def create_diagnosis(problem, route=Route.DOWN, checkpoint="base"):
    pass_rate = {Route.UP: 1.0, Route.DOWN: 0.0, Route.UNKNOWN: None}[route]
    return Diagnosis(route=route, pass_rate=pass_rate, attempts=2, checkpoint=checkpoint, pool=problem.pool)


def create_stored_problem(problem, route=Route.DOWN, checkpoint="base"):
    return StoredProblem(problem=problem, diagnosis=create_diagnosis(problem, route, checkpoint))


def create_curated_event(problem, route=Route.DOWN, checkpoint="base", **fields):
    """Return a `CuratedEvent` with 15 tokens of usage and two attempts, which are correct if `route` is `UP`."""
    attempt = Attempt(
        response="It is 1." if route == Route.UP else "It is 2.",
        verdict=Verdict.CORRECT if route == Route.UP else Verdict.WRONG,
    )
    usage = (Usage(stage="solve", role="student", calls=1, prompt_tokens=10, completion_tokens=5),)
    return CuratedEvent(
        problem=problem,
        diagnosis=create_diagnosis(problem, route, checkpoint),
        attempts=(attempt, attempt),
        usage=usage,
        **fields,
    )

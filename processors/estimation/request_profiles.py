"""Converts the outcomes of a sample into requests that a simulation can replay."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from ...schemas.estimation import SampleOutcome, SampleRun
from ...schemas.problem import Engine
from ...schemas.settings import Settings
from ...schemas.teacher_tasks import is_teacher_task
from ..agents.registry import load_agents
from ..exact.hints import HINT_STRATEGY
from ..steering import RequestPlanner
from ..steering.request_planner import MAX_CONSECUTIVE_FAILURES
from ..steering.task_writing import get_task_row_limit
from .request_steps import Step, StepBuilder

_UNLIMITED_SUPPLY = 10**9


class Metric(IntEnum):
    """The first item of a key of `Totals`. The second is an engine (None for seeds) or a role."""

    STORED = auto()  # by engine
    MATCHING = auto()  # under None
    SUPPLY = auto()  # by engine: the requests that steering could send now
    SENT = auto()  # by engine
    CALLS = auto()  # by role, as are the next two
    TOKENS = auto()
    COST = auto()
    SECONDS = auto()  # under None


type Totals = defaultdict[tuple[Metric, Hashable], float]


@dataclass(frozen=True, kw_only=True, slots=True)
class RequestProfile:
    family_id: str
    engine: Engine | None  # None for a seed
    matches_order: bool
    steps: list[Step]
    increments: Totals  # what its commit adds to the run's totals


def create_planner(settings: Settings) -> RequestPlanner:
    has_teacher = settings.resolve_role("teacher").model is not None
    return RequestPlanner(settings, load_agents(settings.teaching), has_teacher, epoch="estimate")


def build_profiles(sample: SampleRun, settings: Settings) -> list[RequestProfile]:
    """Return one profile per outcome of `sample`, for a run with `settings`."""
    build_steps = StepBuilder(sample).build_steps
    rewrite_counts = _count_rewrites(sample.outcomes, settings)
    return [
        RequestProfile(
            family_id=outcome.family_id,
            engine=outcome.engine,
            matches_order=outcome.matches_order,
            steps=build_steps(outcome),
            increments=_compute_increments(outcome, rewrite_counts, settings),
        )
        for outcome in sample.outcomes
    ]


def _count_rewrites(outcomes: Sequence[SampleOutcome], settings: Settings) -> Counter[tuple[str, Engine]]:
    """Return the number of `RewriteTask`s that steering creates for each stored problem, by problem id and engine.

    The teacher's tasks must be registered in this process, as they are after the sample has run in it.
    """
    planner, counts = create_planner(settings), Counter[tuple[str, Engine]]()
    for outcome in outcomes:
        if outcome.stored:
            planner.add_parent(outcome.stored)
            for engine in planner.engines:
                while planner.frontier.pop_task(engine):
                    counts[outcome.stored.problem.id, engine] += 1
    return counts


def _compute_increments(
    outcome: SampleOutcome, rewrite_counts: Counter[tuple[str, Engine]], settings: Settings
) -> Totals:
    increments: Totals = defaultdict(float)
    for usage in outcome.usage:
        increments[Metric.CALLS, usage.role] += usage.calls
        increments[Metric.TOKENS, usage.role] += usage.tokens
        increments[Metric.COST, usage.role] += usage.cost
    if outcome.engine is not None:
        increments[Metric.SUPPLY, outcome.engine] = _get_requeue_probability(outcome)
    if outcome.stored is None:
        return increments
    problem = outcome.stored.problem
    increments[Metric.STORED, outcome.engine] = 1
    increments[Metric.MATCHING, None] = outcome.matches_order
    for engine in Engine:
        increments[Metric.SUPPLY, engine] += rewrite_counts[problem.id, engine]
    if problem.task is not None and outcome.engine != Engine.EXACT:  # a task's first row
        has_quota = is_teacher_task(problem.task) and outcome.engine == Engine.MODEL
        increments[Metric.SUPPLY, Engine.EXACT] += get_task_row_limit(settings) - 1 if has_quota else _UNLIMITED_SUPPLY
    return increments


def _get_requeue_probability(outcome: SampleOutcome) -> float:
    """Return the probability that steering can repeat the request of `outcome` on the same parent."""
    if outcome.is_task_request:
        return 0
    if outcome.stored is None:
        return 1 - 1 / MAX_CONSECUTIVE_FAILURES
    return outcome.stored.problem.strategy != HINT_STRATEGY

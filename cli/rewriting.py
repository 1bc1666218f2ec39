"""Application of one agent to problems without a broker or a student, for `preview` and the Python API."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

from msgspec.structs import replace

from ..infra.models import ModelManager
from ..infra.sandbox import WasmSandbox
from ..processors.agents.dispatch import Dispatcher
from ..processors.agents.registry import load_agents
from ..processors.exact.composition import ComponentPool
from ..processors.ranker import complete_rating, parse_seed
from ..processors.teacher import Judge, Ranker
from ..processors.verifier import Verifier
from ..schemas.errors import UserError
from ..schemas.events import RewriteRequest
from ..schemas.outcomes import Rejection, Usage
from ..schemas.problem import COMPOSE_STRATEGY, HINT_STRATEGY, Agent, Engine, Problem
from ..schemas.settings import TEACHER_ROLES, Settings
from ..schemas.statistics import aggregate_usage
from ..schemas.text import compute_hash, derive_random_seed
from ..streams.runtime.event_context import EventContext, current_event_context
from ..training.splits import is_held_out
lazy from ..streams.runtime.metered_model import MeteredModel

STRATEGY_AGENTS = {HINT_STRATEGY: Agent.REDUCE, COMPOSE_STRATEGY: Agent.INCREASE}

_MAX_CONCURRENT_REQUESTS = 64
_COMPONENT_SEED_COUNT = 500  # the first parents, from which compositions take their components


def select_engine(agent_name: str, strategy: str | None, settings: Settings) -> Engine:
    """Return the model engine if a teacher is set, the agent supports it and `strategy` is None, else the exact one."""
    agents = load_agents(settings.teaching)
    if agent_name not in agents:
        raise UserError(f"there is no agent {agent_name!r}; choose from {', '.join(agents)}")
    if strategy is not None:
        if strategy not in STRATEGY_AGENTS:
            raise UserError(f"there is no strategy {strategy!r}; choose from {', '.join(STRATEGY_AGENTS)}")
        if agent_name != STRATEGY_AGENTS[strategy]:
            raise UserError(f"--strategy {strategy} needs the agent {STRATEGY_AGENTS[strategy]}")
        return Engine.EXACT
    supported_engines = agents[agent_name].engines
    if Engine.MODEL in supported_engines and settings.resolve_role("teacher").model is not None:
        return Engine.MODEL
    if Engine.EXACT not in supported_engines:
        raise UserError(f"the agent {agent_name} needs a model; set one with --teacher")
    return Engine.EXACT


def create_requests(
    parents: Iterable[Problem], agent_name: str, engine: Engine, strategy: str | None, draw: str, settings: Settings
) -> Iterator[RewriteRequest]:
    """Yield a request for each of `parents`. `draw` is the random seed. Every parent counts as passed."""
    parents = iter(parents)
    can_compose = agent_name == Agent.INCREASE and engine == Engine.EXACT
    components = list(islice(parents, _COMPONENT_SEED_COUNT if can_compose else 0))
    pool = ComponentPool(lambda root_id: is_held_out(root_id, settings.training.held_out_share))
    for component in components:
        pool.update_problem(component, has_passed=True)
    for parent in chain(components, parents):
        yield RewriteRequest(
            id=compute_hash(parent.id, agent_name, draw),
            agent=agent_name,
            engine=engine,
            parent=parent,
            strategy=strategy,
            components=pool.sample_components(parent, derive_random_seed(parent.id, draw)) if can_compose else (),
        )


async def process_requests(
    requests: Iterable[RewriteRequest],
    engine: Engine,
    settings: Settings,
    report_outcome: Callable[[Problem | Rejection], None],
) -> tuple[Usage, ...]:
    """Call `report_outcome` with each child or rejection, in the order of `requests`. Return the models' usage."""
    context = EventContext(stage="preview", partition=0)
    current_event_context.set(context)
    async with ModelManager(settings) as manager, WasmSandbox(settings.sandbox) as sandbox:
        models = {
            role: MeteredModel(role, model, settings.resolve_role(role), cache=None)
            for role in TEACHER_ROLES
            if engine == Engine.MODEL and (model := await manager.open_model(role))
        }
        teaching, agents = settings.teaching, load_agents(settings.teaching)
        dispatcher = Dispatcher(teaching, agents, models.get("teacher"))
        verifier = Verifier(teaching, models.get("solver"), Judge(teaching, models.get("judge")), sandbox)
        ranker = Ranker(teaching, agents, models.get("ranker"))
        prepared_components: dict[str, Problem | Rejection] = {}
        pending_tasks = deque[asyncio.Task[Problem | Rejection]]()
        try:
            for request in requests:
                request = await _prepare_components(request, verifier, prepared_components)
                pending_tasks.append(asyncio.create_task(_generate_child(request, dispatcher, verifier, ranker)))
                if len(pending_tasks) >= _MAX_CONCURRENT_REQUESTS:
                    report_outcome(await pending_tasks.popleft())
            while pending_tasks:
                report_outcome(await pending_tasks.popleft())
        finally:  # the API's event loop outlives this call, so a remaining task would keep calling the teacher
            for task in pending_tasks:
                task.cancel()
            await asyncio.gather(*pending_tasks, return_exceptions=True)
    return aggregate_usage(context.usage)


async def _generate_child(
    request: RewriteRequest, dispatcher: Dispatcher, verifier: Verifier, ranker: Ranker
) -> Problem | Rejection:
    """Verify and rate the seed, rewrite it, then verify and rate the child, as the pipeline's stages would."""
    parent = await _prepare_seed(request.parent, verifier)
    if isinstance(parent, Rejection):
        return parent
    if request.engine == Engine.MODEL and parent.level is None:  # the level selects the writer's example
        parent = await ranker.rank_problem(parent, None)
        assert isinstance(parent, Problem)
    child = await dispatcher.write_child(replace(request, parent=parent))
    if isinstance(child, Problem):
        child = await verifier.verify_problem(child, partial(ranker.rank_problem, parent=parent))
    return complete_rating(child) if isinstance(child, Problem) else child


async def _prepare_components(
    request: RewriteRequest, verifier: Verifier, outcomes_by_id: dict[str, Problem | Rejection]
) -> RewriteRequest:
    """Return `request` with its components verified and rated. `outcomes_by_id` caches them across requests."""
    for seed in request.components:
        if seed.id not in outcomes_by_id:
            outcomes_by_id[seed.id] = await _prepare_seed(seed, verifier)
    outcomes = (outcomes_by_id[seed.id] for seed in request.components)
    return replace(request, components=tuple(outcome for outcome in outcomes if isinstance(outcome, Problem)))


async def _prepare_seed(seed: Problem, verifier: Verifier) -> Problem | Rejection:
    if seed.parent_id is not None:  # an earlier child, which was verified and rated when it was written
        return seed
    outcome = await verifier.verify_problem(seed)
    return outcome if isinstance(outcome, Rejection) else complete_rating(parse_seed(outcome))

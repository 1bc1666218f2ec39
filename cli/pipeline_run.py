"""The lifecycle of `funicular run`: open the lake, start the broker and the models, ingest seeds and run the stages."""

import asyncio
import contextlib
import gc
import logging
import signal
import time
from dataclasses import dataclass

from ..infra.disk import check_free_space, list_data_directories
from ..infra.kafka.cluster import connect_cluster
from ..infra.lake import Lake
from ..infra.lake.queries.totals import read_statistics
from ..infra.models import ModelManager, RoleModel
from ..processors.agents.registry import BUILTIN_AGENTS, load_agents
from ..processors.exact.tasks.problems import create_task_seeds, create_trainer_seeds
from ..processors.exact.tasks.registry import is_teacher_selector, select_tasks
from ..processors.steering.limits import describe_reached_limit
from ..schemas.errors import ServiceUnavailableError, UserError
from ..schemas.model_spec import TRAINER_STUDENT
from ..schemas.problem import Engine, Problem
from ..schemas.settings import Settings
from ..streams.monitoring.server import serve_monitoring
from ..streams.operations.holdouts import add_holdouts
from ..streams.operations.ingestion import ingest_seeds
from ..streams.operations.student_change import move_waiting_candidates
from ..streams.runtime.bootstrap import open_worker
from ..streams.runtime.event_loop import run_event_loop
from ..streams.runtime.stop_result import StopResult
from ..streams.stage_spec import StageSpec
from ..streams.topology import FEED_STAGE, SEED_STAGE, STAGES
from ..training.registry import is_current_student, select_student
from .config.home import open_or_create_lake
from .config.prices import check_prices
from .config.saved_settings import save_limits, save_settings
from .reporting.progress import show_progress
from .reporting.run_records import RunRecords
from .reporting.summary import print_summary
from .seed_files import SeedFiles
from .teacher_tasks import create_teacher_task_seeds
lazy from ..streams.feed.server import serve_feed
lazy from ..streams.feed.service import FeedService

_GC_THRESHOLDS = (100_000,)
# A collection delays a trainer's request by about 1 ms per 1,000 objects. The second value keeps older ones rare.
_FEED_GC_THRESHOLDS = (20_000, 200)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _RunPlan:
    settings: Settings
    stages: list[StageSpec]
    lake: Lake
    seed_files: SeedFiles | None
    reached_limit: str | None  # describes a limit that is already reached; then only the seeds are ingested
    started_at: float  # from `time.monotonic()`


def run_pipeline(
    settings: Settings,
    seed_paths: list[str],
    holdout_paths: list[str],
    stage_names: str | None,
    task_names: list[str] | None = None,
) -> int:
    """Run the stages in `stage_names`, or all if None, until a limit or a signal. Return the exit code."""
    started_at = time.monotonic()
    stages = select_stages(settings, stage_names)
    check_order_settings(settings)
    check_prices(settings)
    seed_files = open_seed_files(settings, seed_paths, task_names)
    holdouts = list(SeedFiles(holdout_paths, settings.seeds, need_answer=False))
    check_free_space(list_data_directories(settings))
    lake = open_or_create_lake(settings)
    added_holdout_count = add_holdouts(lake, holdouts)  # even if empty: the call migrates a lake of release 0.1.0
    if holdouts:
        log.info("Holding out %s more problems", f"{added_holdout_count:,}")
    if seed_files is None and not lake.open_table("seeds").file_uris() and SEED_STAGE in stages:
        log.info("No seeds were given, so this factory begins with the starter set and the built-in tasks")
        seed_files = open_starter_seeds(settings)

    # Pass rates belong to one student. If the student may have changed, only the worker can check the limits, after
    # it has fetched the model's name from the backend.
    can_check_limits = settings.required_attempts is None or is_current_student(lake, settings)
    statistics = read_statistics(lake, settings.order, settings.required_attempts)
    reached_limit = describe_reached_limit(settings, statistics) if can_check_limits else None
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # exit at once: no event is in flight yet
    if reached_limit and seed_files is None:
        save_limits(settings)
        result = StopResult(reached_limit)
    else:
        result = _run_and_record_exit(_RunPlan(settings, stages, lake, seed_files, reached_limit, started_at))
    print_summary(lake, settings, result, time.monotonic() - started_at)
    return 0 if result.failure_message is None else 1


def select_stages(settings: Settings, stage_names: str | None) -> list[StageSpec]:
    """Return the enabled stages that the value of `--stages` selects, or all enabled stages if it is None.

    A stage's name also selects its teacher stage, and an agent's name selects the stage that runs the agent.
    """
    enabled_stages = [stage for stage in STAGES if stage.is_enabled(settings)]
    if stage_names is None:
        return enabled_stages
    requested_names = {
        BUILTIN_AGENTS[name].route.value if name in BUILTIN_AGENTS else name
        for name in stage_names.lower().replace(",", " ").split() or [""]
    }
    enabled_names = [stage.name for stage in enabled_stages]
    if unknown_names := requested_names.difference(enabled_names):
        raise UserError(
            f"--stages names {min(unknown_names)!r}, which this factory does not run; "
            f"choose from {', '.join(enabled_names)}"
        )
    return [stage for stage in enabled_stages if requested_names & {stage.name, stage.base_name}]


def check_order_settings(settings: Settings) -> None:
    order, agents = settings.order, load_agents(settings.teaching)
    if unknown_agents := set(order.agents) - agents.keys():
        raise UserError(f"--agents names {min(unknown_agents)!r}; choose from {', '.join(agents)}")
    if set(order.engines) == {Engine.MODEL} and settings.resolve_role("teacher").model is None:
        raise UserError("--engine model requires a model; set one with --teacher")
    if settings.has_trainer and settings.required_attempts is not None:
        raise UserError("--measure and the pass-rate filters call the student, so they need a model as --student")
    if not settings.has_trainer and settings.feed.port != Settings().feed.port:
        log.warning("The feed is not served, because the student is not `%s`", TRAINER_STUDENT)


def open_seed_files(settings: Settings, seed_paths: list[str], task_names: list[str] | None) -> SeedFiles | None:
    """Return the seeds that the command line names, or None if it names none."""
    seed_files = SeedFiles(seed_paths, settings.seeds) if seed_paths or task_names is not None else None
    if seed_files is not None and task_names is not None:
        seed_files.add_seeds(_create_named_task_seeds(settings, task_names))
    return seed_files


def open_starter_seeds(settings: Settings) -> SeedFiles:
    """Return the seeds of a new factory that is given none."""
    seed_files, tasks = SeedFiles.from_starter_set(), select_tasks(["all"])
    seed_files.add_seeds(create_trainer_seeds(tasks) if settings.has_trainer else create_task_seeds(tasks, [0]))
    return seed_files


def _create_named_task_seeds(settings: Settings, task_names: list[str]) -> list[Problem]:
    if not task_names:
        raise UserError("--tasks is empty; name a task, a subject or all. `funicular tasks` lists them")
    tasks = select_tasks(name for name in task_names if not is_teacher_selector(name))
    seeds = create_trainer_seeds(tasks) if settings.has_trainer else create_task_seeds(tasks)
    return seeds + create_teacher_task_seeds(settings, list(filter(is_teacher_selector, task_names)))


def _run_and_record_exit(plan: _RunPlan) -> StopResult:
    failure_message = None
    try:
        result = _run_and_detect_full_disk(plan)
        failure_message = result.failure_message
        return result
    except Exception as error:
        is_expected = isinstance(error, UserError | ServiceUnavailableError | OSError)
        failure_message = str(error) if is_expected else repr(error)
        raise
    finally:
        RunRecords(plan.lake, plan.settings).record_exit(failure_message)


def _run_and_detect_full_disk(plan: _RunPlan) -> StopResult:
    """Run the worker. Replace its error with `DiskFullError` if a disk is full, since any component can fail first."""
    try:
        return run_event_loop(_run_worker(plan))
    except Exception:
        check_free_space(list_data_directories(plan.settings))
        raise


async def _run_worker(plan: _RunPlan) -> StopResult:
    settings, lake = plan.settings, plan.lake
    async with contextlib.AsyncExitStack() as stack:
        monitoring = await stack.enter_async_context(serve_monitoring(settings.monitoring))
        feed = await stack.enter_async_context(serve_feed(settings)) if FEED_STAGE in plan.stages else None
        model_manager = await stack.enter_async_context(ModelManager(settings))
        roles = [] if plan.reached_limit else list(dict.fromkeys(role for stage in plan.stages for role in stage.roles))

        # The models and the broker start concurrently, because each takes seconds.
        models_task = asyncio.create_task(open_models(model_manager, roles))
        stack.callback(models_task.cancel)
        kafka_stack = stack.enter_context(contextlib.ExitStack())
        cluster_task = asyncio.create_task(asyncio.to_thread(kafka_stack.enter_context, connect_cluster(settings)))
        try:
            models = await models_task
        finally:
            # A thread cannot be cancelled. Wait for it, so that `kafka_stack` stops the broker that it starts.
            await asyncio.wait([cluster_task])
        cluster = cluster_task.result()

        save_settings(settings, include_run_settings=True)
        if plan.seed_files is not None:
            seeds = plan.seed_files.interleave_files()
            added_count, known_count = await asyncio.to_thread(ingest_seeds, seeds, lake, cluster)
            log.info("Added %s seeds%s", f"{added_count:,}", f" ({known_count:,} known already)" if known_count else "")
        if plan.reached_limit:
            return StopResult(plan.reached_limit)

        if SEED_STAGE in plan.stages:
            await asyncio.to_thread(move_waiting_candidates, cluster, settings)
        worker = await stack.enter_async_context(open_worker(settings, plan.stages, lake, cluster, models))
        if feed is not None:
            await asyncio.to_thread(select_student, lake, TRAINER_STUDENT, settings.prompt)
            feed.service.set_result(FeedService(worker.services))
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(signal_number, worker.handle_interrupt)
        await asyncio.to_thread(RunRecords(lake, settings).record_start)
        # Event processing allocates many objects but few reference cycles. With the default thresholds, the garbage
        # collector would repeatedly scan all the objects that were created at start-up.
        gc.freeze()
        gc.set_threshold(*(_GC_THRESHOLDS if feed is None else _FEED_GC_THRESHOLDS))
        async with show_progress(worker, lake), monitoring.watch_worker(worker):
            elapsed_s = time.monotonic() - plan.started_at
            return await worker.run_stages(settings.minutes and settings.minutes * 60 - elapsed_s)


async def open_models(model_manager: ModelManager, roles: list[str]) -> dict[str, RoleModel]:
    models = await asyncio.gather(*map(model_manager.open_model, roles))
    return {role: model for role, model in zip(roles, models, strict=True) if model is not None}

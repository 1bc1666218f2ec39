"""Runs the real pipeline on a sample, with a temporary home, lake and broker."""

import asyncio
import logging
import signal
import tempfile
import time
from contextlib import AsyncExitStack

from msgspec.structs import replace

from ...infra.kafka.cluster import connect_cluster
from ...infra.lake import Lake
from ...infra.lake.queries.outcomes import read_outcomes
from ...infra.models import ModelManager
from ...processors.steering.limits import describe_reached_limit
from ...processors.steering.task_writing import get_task_row_limit
from ...schemas.estimation import SampleRun
from ...schemas.outcomes import Usage
from ...schemas.settings import Settings
from ...schemas.settings.pipeline import KafkaSettings
from ...streams.operations.holdouts import add_holdouts
from ...streams.operations.ingestion import ingest_seeds
from ...streams.runtime.bootstrap import open_worker
from ...streams.runtime.event_loop import run_event_loop
from ...streams.runtime.stop_result import StopResult
from ..config.home import open_or_create_lake
from ..pipeline_run import open_models, select_stages
from ..reporting.progress import show_progress
from ..reporting.spending import describe_spending
from .sample_inputs import SampleInputs
from .sample_monitor import SampleMonitor

_MAX_BUDGET_SHARE = 0.1
_MAX_SEEDS_PER_ROW = 50  # enough for a file in which few seeds can be rewritten

log = logging.getLogger(__name__)


class Sampler:
    """Runs `settings` for up to `row_count` rows, `minutes` minutes and a tenth of its remaining budget."""

    def __init__(self, settings: Settings, inputs: SampleInputs, row_count: int, minutes: float) -> None:
        statistics, max_tokens, max_cost = inputs.statistics, settings.max_tokens, settings.max_cost
        self.usage: list[Usage] = []  # of every finished model call
        self._started_at = time.monotonic()
        self._inputs = inputs
        self._seeds = inputs.seeds[: row_count * _MAX_SEEDS_PER_ROW]
        self._settings = replace(
            settings,
            lake=None,
            kafka=KafkaSettings(),
            teaching=replace(settings.teaching, task_rows=get_task_row_limit(settings)),
            rows=row_count,
            minutes=minutes,
            max_tokens=max_tokens and max(1, round((max_tokens - statistics.tokens) * _MAX_BUDGET_SHARE)),
            max_cost=max_cost and (max_cost - statistics.cost) * _MAX_BUDGET_SHARE,
        )

    def run_sample(self) -> tuple[SampleRun, StopResult]:
        """Return the measurements, and how the run ended. Log what it spent, even if it fails."""
        with tempfile.TemporaryDirectory(prefix="funicular-estimate-") as home:
            settings = replace(self._settings, home=home)
            lake = open_or_create_lake(settings)
            self._inputs.copy_tables(lake)
            add_holdouts(lake, self._inputs.holdouts)
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the directory is deleted
            try:
                return run_event_loop(self._run_worker(settings, lake))
            except BaseException:
                log.info("The sample failed. %s", describe_spending(self.usage, 0, settings))
                raise

    async def _run_worker(self, settings: Settings, lake: Lake) -> tuple[SampleRun, StopResult]:
        stages = select_stages(settings, None)
        async with AsyncExitStack() as stack:
            model_manager = await stack.enter_async_context(ModelManager(settings))
            models = await open_models(model_manager, list({role: None for stage in stages for role in stage.roles}))
            cluster = stack.enter_context(connect_cluster(settings))
            ingest_seeds(self._seeds, lake, cluster)
            worker = await stack.enter_async_context(open_worker(settings, stages, lake, cluster, models))
            stack.callback(lambda: self.usage.extend(model.total_usage for model in worker.services.models.values()))
            for signal_number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(signal_number, worker.handle_interrupt)
            monitor = SampleMonitor(worker)
            async with show_progress(worker, lake), worker.tasks.run_in_background(monitor.watch_worker()):
                result = await worker.run_stages((settings.minutes or 0) * 60, stops_at_limit=False)
        if reason := describe_reached_limit(settings, worker.state.statistics):
            result = StopResult(reason, failed_event_count=result.failed_event_count)
        return monitor.build_sample(read_outcomes(lake, settings.order), time.monotonic() - self._started_at), result

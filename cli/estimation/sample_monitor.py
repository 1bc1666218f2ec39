"""Watches the worker of a sample run: measures the time that requests spend in each stage, and stops it."""

import asyncio
import math
import time
from collections import Counter, defaultdict
from collections.abc import Mapping

from ...infra.sandbox import WasmSandbox
from ...processors.steering.limits import describe_reached_limit
from ...schemas.estimation import SampleOutcome, SampleRun, ServerLoad
from ...schemas.model_spec import ModelSpec
from ...streams.runtime.event_context import current_event_context
from ...streams.runtime.stage_runner import StageRunner
from ...streams.runtime.worker import Worker
from ...streams.topology import SEED_READER

_POLL_INTERVAL_S = 0.05
_IDLE_POLL_COUNT = 2  # one backlog poll reads the topics at different times, so it can miss an event


class _LoadIntegrator:
    """Integrates the number of requests at one server over time."""

    def __init__(self, concurrency: float) -> None:
        self._concurrency = concurrency
        self._service_s = defaultdict[str, float](float)
        self._squared_count_s = 0.0

    def add_interval(self, counts_by_stage: Mapping[str, int], elapsed_s: float) -> None:
        total_count = sum(counts_by_stage.values())
        served_count = min(total_count, self._concurrency)
        self._squared_count_s += served_count**2 * elapsed_s
        for stage_name, count in counts_by_stage.items():
            self._service_s[stage_name] += served_count * count / (total_count or 1) * elapsed_s

    def get_load(self) -> ServerLoad:
        request_count = self._squared_count_s / (sum(self._service_s.values()) or 1)
        return ServerLoad(
            concurrency=self._concurrency, request_count=max(1, request_count), service_s=dict(self._service_s)
        )


class SampleMonitor:
    def __init__(self, worker: Worker) -> None:
        sandbox = worker.services.sandbox
        assert isinstance(sandbox, WasmSandbox)
        self._worker = worker
        self._list_sandbox_contexts = sandbox.list_caller_contexts
        self._active_s = 0.0  # with requests in flight
        self._transit_stages = {runner.stage.name for runner in worker.runners if not runner.stage.roles}
        self._transit_lag_s = 0.0
        self._transit = _LoadIntegrator(math.inf)
        self._sandbox = _LoadIntegrator(sandbox.worker_count)
        self._models: dict[ModelSpec | None, tuple[_LoadIntegrator, list[StageRunner]]] = {}
        models = worker.services.models
        for runner in worker.runners:
            if role := next((role for role in runner.stage.roles if role in models), None):
                entry = _LoadIntegrator(models[role].model.concurrency), []
                self._models.setdefault(worker.settings.resolve_role(role).spec, entry)[1].append(runner)

    def build_sample(self, outcomes: list[SampleOutcome], elapsed_s: float) -> SampleRun:
        """Return the measurements of a sample that took `elapsed_s`, including its start-up."""
        return SampleRun(
            outcomes=outcomes,
            role_concurrency={role: model.model.concurrency for role, model in self._worker.services.models.items()},
            models=[integrator.get_load() for integrator, _ in self._models.values()],
            sandbox=self._sandbox.get_load(),
            transit=self._transit.get_load(),
            transit_lag_s=self._transit_lag_s / (len(outcomes) or 1),
            overhead_s=elapsed_s - self._active_s,
        )

    async def watch_worker(self) -> None:
        """Stop the worker once it has reached a limit and finished every request.

        Stopping at the limit would drop the slowest requests, which are the most expensive.
        """
        state, idle_count, polled_at = self._worker.state, 0, time.monotonic()
        backlog = state.backlog
        while idle_count < _IDLE_POLL_COUNT:
            await asyncio.sleep(_POLL_INTERVAL_S)
            elapsed_s = time.monotonic() - polled_at
            polled_at += elapsed_s
            self._record_load(elapsed_s)
            if backlog is not state.backlog and describe_reached_limit(self._worker.settings, state.statistics):
                backlog = state.backlog
                idle_count = 0 if any(entry.lag for entry in backlog if entry.stage != SEED_READER) else idle_count + 1
        if not state.is_stopping:
            self._worker.handle_interrupt()

    def _record_load(self, elapsed_s: float) -> None:
        worker = self._worker
        transit_count = sum(worker.state.in_flight_counts.values())
        self._active_s += elapsed_s * bool(transit_count)
        transit_lag = sum(entry.lag for entry in worker.state.backlog if entry.stage in self._transit_stages)
        self._transit_lag_s += transit_lag * elapsed_s
        contexts = (context.get(current_event_context) for context in self._list_sandbox_contexts())
        program_counts = Counter(context.stage for context in contexts if context)
        sandbox_counts, has_full_stage = {}, False
        for integrator, runners in self._models.values():
            model_counts = {}
            for runner in runners:
                name = runner.stage.name
                sandbox_counts[name] = min(runner.in_flight_count, program_counts[name])
                model_counts[name] = runner.in_flight_count - sandbox_counts[name]
                transit_count -= runner.in_flight_count
                has_full_stage |= runner.in_flight_count >= runner.concurrency
            integrator.add_interval(model_counts, elapsed_s)
        self._sandbox.add_interval(sandbox_counts, elapsed_s)
        if has_full_stage:  # the events on its input topic wait for a model, so they are not in transit
            transit_count = sum(runner.in_flight_count for runner in worker.runners if not runner.stage.roles)
        self._transit.add_interval({"transit": max(0, transit_count)}, elapsed_s)

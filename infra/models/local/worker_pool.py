"""Distributes requests among the workers of one checkpoint, and restarts workers that exit."""

import asyncio
import contextlib
import logging
import time
from pathlib import Path

import msgspec

from ....schemas.errors import ServiceUnavailableError, UserError
from ....schemas.protocols import Completion
from ....schemas.settings.models import RoleSettings
from ..backend import BackendRequest
from .messages import WorkerConfig, WorkerReady
from .worker_process import WorkerExitedError, WorkerProcess

log = logging.getLogger(__name__)

_MAX_ATTEMPTS = 3  # per request
_MAX_STARTUP_SEQUENCES = 24  # the limit of the first worker while the others are loading
# A prompt goes to the worker that has cached it, unless that worker has this many more sequences than another.
_MAX_LOAD_IMBALANCE = 8
_RESTART_DELAY_S = 5


class WorkerPool:
    """One worker for each GPU in `settings.gpus`, or several workers that divide the CPU cores."""

    def __init__(self, python: Path, config: WorkerConfig, settings: RoleSettings) -> None:
        self._python = python
        self._config = config
        self._settings = settings
        self._workers = [WorkerProcess(python, config, settings.gpus[:1], settings.timeout_s)]
        self._start_task: asyncio.Task[None] | None = None
        self._initial_start_task: asyncio.Task[None] | None = None
        self._last_attempt_lock = asyncio.Lock()
        self._is_stopped = False
        self.start_error: str | None = None  # set while no worker is running and the last restart failed

    async def start_workers(self) -> WorkerReady:
        """Start the first worker, which determines the worker count, and start the others in the background."""
        ready_message = await self._workers[0].start_process()
        gpu_sets = (
            [(gpu,) for gpu in self._settings.gpus[1:]]
            if ready_message.on_gpu
            else [()] * (ready_message.worker_count - 1)
        )
        self._workers += [
            WorkerProcess(self._python, self._config, gpus, self._settings.timeout_s) for gpus in gpu_sets
        ]
        self._schedule_worker_starts()
        self._initial_start_task = self._start_task
        return msgspec.structs.replace(ready_message, concurrency=ready_message.concurrency * len(self._workers))

    async def stop_workers(self) -> None:
        self._is_stopped = True
        if self._start_task:
            self._start_task.cancel()
            await asyncio.wait([self._start_task])
        await asyncio.gather(*(worker.stop_process() for worker in self._workers))

    async def dispatch_request(self, request: BackendRequest) -> list[Completion]:
        for attempt in range(1, _MAX_ATTEMPTS + 1):
            # Last attempts run one at a time, so a request that crashes its worker cannot make other requests fail.
            async with self._last_attempt_lock if attempt == _MAX_ATTEMPTS else contextlib.nullcontext():
                with contextlib.suppress(WorkerExitedError):
                    return await (await self._select_worker(request)).send_request(request)
        log.warning("Abandoned a request to %s: its worker exited %d times", self._config.model, _MAX_ATTEMPTS)
        return request.create_failed_completions()

    async def _select_worker(self, request: BackendRequest) -> WorkerProcess:
        initial_start = self._initial_start_task
        if initial_start and not initial_start.done() and self._workers[0].sequence_count >= _MAX_STARTUP_SEQUENCES:
            await asyncio.wait([initial_start])  # otherwise the first worker would receive the whole initial burst
        deadline = time.monotonic() + self._settings.patience_s
        while not (running_workers := [worker for worker in self._workers if worker.is_running]):
            if self._is_stopped or time.monotonic() > deadline:
                raise ServiceUnavailableError(f"the worker for {self._config.model} exited and cannot be restarted")
            self._schedule_worker_starts()
            await asyncio.sleep(0.1)
        if len(running_workers) < len(self._workers):
            self._schedule_worker_starts()
        preferred_worker = running_workers[hash(request.messages) % len(running_workers)]
        least_loaded_worker = min(running_workers, key=lambda worker: worker.sequence_count)
        is_balanced = preferred_worker.sequence_count <= least_loaded_worker.sequence_count + _MAX_LOAD_IMBALANCE
        return preferred_worker if is_balanced else least_loaded_worker

    def _schedule_worker_starts(self) -> None:
        if not self._is_stopped and (self._start_task is None or self._start_task.done()):
            self._start_task = asyncio.create_task(self._start_missing_workers())

    async def _start_missing_workers(self) -> None:
        for worker in self._workers:
            if not worker.is_running:
                try:
                    await worker.start_process()
                    self.start_error = None
                except UserError as error:
                    self.start_error = None if any(other.is_running for other in self._workers) else str(error)
                    log.warning("%s; retrying", error)
                    await asyncio.sleep(_RESTART_DELAY_S)

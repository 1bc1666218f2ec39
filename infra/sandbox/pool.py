"""The sandbox's pool of worker processes."""

import asyncio
import logging
import os
from contextvars import Context
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from ...schemas.protocols import ExecutionResult, ExitStatus, Suite
from ...schemas.settings.sandbox import SandboxSettings
from ...schemas.text import sanitize_text
from .component import get_component_path
from .worker_handle import RunRequest, WorkerHandle

log = logging.getLogger(__name__)

MAX_SOURCE_CHARS = 2_000_000
MAX_CONTEST_OUTPUT_BYTES = 16 << 20
MAX_DEFAULT_WORKERS = 16


class WasmSandbox:
    """Runs programs in worker processes. Workers start on demand, and the first one may build the component."""

    def __init__(self, settings: SandboxSettings) -> None:
        self.worker_count = settings.workers or min(os.cpu_count() or 1, MAX_DEFAULT_WORKERS)
        self._settings = settings
        self._worker_slots = asyncio.Semaphore(self.worker_count)
        self._component_path: Path | None = None
        self._idle_workers: list[WorkerHandle] = []
        self._running_tasks: set[asyncio.Task[ExecutionResult]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._running_tasks:
            task.cancel()
        await asyncio.gather(*self._running_tasks, return_exceptions=True)
        idle_workers, self._idle_workers = self._idle_workers, []
        await asyncio.gather(*(worker.kill_process() for worker in idle_workers))

    def list_caller_contexts(self) -> list[Context]:
        """Return a copy of the caller's context variables for each program that is running or queued."""
        return [task.get_context() for task in self._running_tasks]

    async def run_program(self, source: str, timeout_s: float | None = None) -> ExecutionResult:
        """Run `source` for at most `timeout_s` of CPU time.

        Raise `ServiceUnavailableError` if the sandbox cannot be built or started. Return any other failure as a status.
        """
        return await self._submit_request(source, None, timeout_s)

    async def run_with_input(self, source: str, stdin: str, timeout_s: float | None = None) -> ExecutionResult:
        """Run `source` as `run_program` does, with `stdin` as input and `MAX_CONTEST_OUTPUT_BYTES` of output."""
        return await self._submit_request(source, None, timeout_s, sanitize_text(stdin))

    async def run_suite(self, program: str, suite: Suite, timeout_s: float | None = None) -> ExecutionResult:
        """Run `suite` against `program`, as `run_program` does. Both share `timeout_s`; memory limits are separate."""
        return await self._submit_request(program, replace(suite, tests=sanitize_text(suite.tests)), timeout_s)

    async def _submit_request(
        self, source: str, suite: Suite | None, timeout_s: float | None, stdin: str | None = None
    ) -> ExecutionResult:
        if len(source) > MAX_SOURCE_CHARS:
            error = f"the program has {len(source):,} characters, but the limit is {MAX_SOURCE_CHARS:,}"
            return ExecutionResult(status=ExitStatus.FAULT, error=error)
        settings = self._settings
        timeout_s = settings.timeout_s if timeout_s is None else max(timeout_s, 0.001)  # a timer of 0 never fires
        max_output_bytes = settings.max_output_bytes if stdin is None else MAX_CONTEST_OUTPUT_BYTES
        request = RunRequest(sanitize_text(source), timeout_s, settings.memory_mb, max_output_bytes, suite, stdin)
        task = asyncio.create_task(self._run_request(request))
        self._running_tasks.add(task)
        task.add_done_callback(self._running_tasks.discard)
        return await task

    async def _run_request(self, request: RunRequest) -> ExecutionResult:
        async with self._worker_slots:
            worker = await self._acquire_worker()
            result = await worker.run_request(request)
            if worker.is_alive:
                self._idle_workers.append(worker)
            return result

    async def _acquire_worker(self) -> WorkerHandle:
        """Return an idle worker, or start a new one."""
        while self._idle_workers:
            if (worker := self._idle_workers.pop()).is_alive:
                return worker
        if self._component_path is None:
            self._component_path = get_component_path()
            if not os.path.exists(self._component_path):
                directory = self._component_path.parent
                log.info("Building the sandbox in %s. This happens once, and takes half a minute.", directory)
        return await WorkerHandle.start_process(self._component_path)

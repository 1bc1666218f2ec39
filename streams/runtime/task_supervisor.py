"""Owns a worker's background tasks, and records the first error among them."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any

_CLOSE_TIMEOUT_S = 15


class TaskSupervisor:
    """A task group that, unlike `asyncio.TaskGroup`, cancels no task on an error. The worker decides when to stop."""

    def __init__(self) -> None:
        self.failure: asyncio.Future[BaseException] = asyncio.Future()  # its result is the first reported error
        self._tasks: set[asyncio.Task[None]] = set()

    def start_task(self, coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `coroutine` until it ends or `close` is called. Report an exception from it as a failure."""
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._handle_task_done)
        return task

    @asynccontextmanager
    async def run_in_background(self, *coroutines: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
        """Start `coroutines` as tasks, and cancel them when the context exits."""
        tasks = [self.start_task(coroutine) for coroutine in coroutines]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()

    def report_failure(self, error: BaseException) -> None:
        """Set `failure` to `error`, unless an earlier error has been reported."""
        if not self.failure.done():
            self.failure.set_result(error)

    async def close(self) -> None:
        """Cancel all tasks, and wait for their cleanup for up to `_CLOSE_TIMEOUT_S`."""
        for task in self._tasks:
            if not task.cancelling():  # a second cancellation would interrupt its cleanup
                task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_CLOSE_TIMEOUT_S)

    def _handle_task_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.report_failure(error)

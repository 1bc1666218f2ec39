"""Moves pure computation to a child process once it saturates the worker's event loop, which can use only one core."""

import asyncio
import logging
import os
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, Self

from ...infra.runtime.environment import EnvironmentSpec
from ...infra.runtime.process import RuntimeProcess
from ...processors.function_runner import Call, run_calls, run_inline

# The child costs a second of CPU time and about 80 MB, so a short or slow run does not start it.
_WINDOW_S = 2.0
_MIN_LOOP_UTILISATION = 0.5
_MIN_CALLS_PER_S = 100
_MAX_BATCH_SIZE = 48
_CONCURRENT_BATCH_COUNT = 3  # the child would otherwise be idle while the event loop receives a result
_TARGET = f"{run_calls.__module__}:{run_calls.__name__}"

log = logging.getLogger(__name__)

type _QueuedCall = tuple[Call, asyncio.Future[list[Any]]]  # the list has the result, or is empty after a failure


class ComputeProcess:
    """`run_function` is a `FunctionRunner`. A call that fails in the child is repeated in this process."""

    def __init__(self) -> None:
        python = Path(sys.executable)
        spec = EnvironmentSpec("worker", requirements_file=Path(), program=python.name)
        self._process = RuntimeProcess(spec, runtime=str(python.parents[1]))
        self._task: asyncio.Task[None] | None = None
        self._child_lock = threading.Lock()
        self._is_ready = self._is_closed = False
        self._queue = asyncio.Queue[_QueuedCall]()
        self._call_count = 0
        self._window_started_at, self._initial_cpu_s = time.monotonic(), time.thread_time()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._task is not None:
            self._task.cancel()
            await asyncio.wait([self._task])
            await asyncio.to_thread(self._close_child)

    def start_child(self, first_call: Call) -> None:
        """Start the child, and use it once `first_call` has made it import its modules."""
        self._task = asyncio.create_task(self._serve_calls(first_call))

    async def run_function[T](self, function: Callable[..., Awaitable[T] | T], /, *arguments: Any) -> T:
        if self._is_ready:
            future = asyncio.get_running_loop().create_future()
            self._queue.put_nowait(((function, arguments), future))
            if results := await future:
                return results[0]
        elif self._task is None and self._check_saturation():
            self.start_child((function, arguments))
        return await run_inline(function, *arguments)

    def _check_saturation(self) -> bool:
        """Count one call, and return whether it ends a window with many calls and a busy event loop."""
        self._call_count += 1
        if (elapsed_s := time.monotonic() - self._window_started_at) < _WINDOW_S:
            return False
        utilisation, calls_per_s = (time.thread_time() - self._initial_cpu_s) / elapsed_s, self._call_count / elapsed_s
        self._call_count, self._window_started_at, self._initial_cpu_s = 0, time.monotonic(), time.thread_time()
        has_second_core = (os.process_cpu_count() or 1) > 1
        return has_second_core and utilisation > _MIN_LOOP_UTILISATION and calls_per_s > _MIN_CALLS_PER_S

    async def _serve_calls(self, first_call: Call) -> None:
        try:
            await asyncio.to_thread(self._call_child, [first_call])
            self._is_ready = True
            async with asyncio.TaskGroup() as tasks:
                for _ in range(_CONCURRENT_BATCH_COUNT):
                    tasks.create_task(self._send_batches())
        except* Exception as errors:
            log.warning("The compute process failed, so the worker continues on one core: %s", errors.exceptions[0])
        finally:
            self._is_ready = False
            _finish_calls(self._pop_calls(self._queue.qsize()), {})

    async def _send_batches(self) -> None:
        while True:
            batch, results = [await self._queue.get(), *self._pop_calls(_MAX_BATCH_SIZE - 1)], {}
            try:
                results = await asyncio.to_thread(self._call_child, [call for call, _ in batch])
            finally:
                _finish_calls(batch, results)

    def _call_child(self, calls: list[Call]) -> dict[int, Any]:
        with self._child_lock:
            if self._is_closed:  # `RuntimeProcess` would start another child
                return {}
            return self._process.call_function(_TARGET, calls)

    def _close_child(self) -> None:
        self._is_closed = True
        self._process.kill_child()
        with self._child_lock:
            self._process.close()

    def _pop_calls(self, max_count: int) -> list[_QueuedCall]:
        return [self._queue.get_nowait() for _ in range(min(max_count, self._queue.qsize()))]


def _finish_calls(batch: list[_QueuedCall], results: dict[int, Any]) -> None:
    for index, (_, future) in enumerate(batch):
        if not future.cancelled():
            future.set_result([results[index]] if index in results else [])

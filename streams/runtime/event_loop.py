"""Runs a worker's event loop, and lets the process exit even if a library's task or thread never finishes."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import uvloop

_CLEANUP_INTERVAL_S = 1  # between cancellations of one task
_CLEANUP_TIMEOUT_S = 5
_THREAD_TIMEOUT_S = 35  # longer than one Kafka request
_FORCED_EXIT_DELAY_S = 10  # in which the caller reports the error

log = logging.getLogger(__name__)


def run_event_loop[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Return the result of `coroutine`, after waiting a limited time for the remaining tasks.

    `asyncio.run` would wait indefinitely for a task whose cleanup needs a failed broker, and the interpreter for a
    blocked thread. If `coroutine` raises and a thread remains, the process exits 1 after `_FORCED_EXIT_DELAY_S`.
    """
    runner, executor = asyncio.Runner(loop_factory=uvloop.new_event_loop), ThreadPoolExecutor()
    runner.get_loop().set_default_executor(executor)
    has_failed = False
    try:
        return runner.run(coroutine)
    except BaseException:
        has_failed = True
        raise
    finally:
        have_tasks_finished = runner.run(_cancel_other_tasks())
        # After a success, a slow thread such as a compaction must not change the exit code.
        if has_failed and not _join_executor(executor):
            log.warning("A background thread is still blocked after %d s, so the process exits", _THREAD_TIMEOUT_S)
            timer = threading.Timer(_FORCED_EXIT_DELAY_S, os._exit, [1])
            timer.daemon = True
            timer.start()
        elif have_tasks_finished:
            runner.close()


def _join_executor(executor: ThreadPoolExecutor) -> bool:
    """Return whether the threads of `executor` finish within `_THREAD_TIMEOUT_S`."""
    thread = threading.Thread(target=executor.shutdown, daemon=True)
    thread.start()
    thread.join(_THREAD_TIMEOUT_S)
    return not thread.is_alive()


async def _cancel_other_tasks() -> bool:
    """Cancel the other tasks repeatedly, and return whether all of them have finished."""
    deadline = time.monotonic() + _CLEANUP_TIMEOUT_S
    while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        if time.monotonic() > deadline:
            return False
        for task in tasks:
            task.cancel()
        _, pending_tasks = await asyncio.wait(tasks, timeout=_CLEANUP_INTERVAL_S)
        for task in pending_tasks:
            log.debug("A task is still running %d s after its cancellation: %r", _CLEANUP_INTERVAL_S, task)
    return True

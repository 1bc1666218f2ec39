"""Blocking calls that also work in a thread with a running event loop, as in a notebook."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

lazy from ..client.sandbox_thread import get_sandbox_thread


def run_coroutine[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Run `coroutine` on the process's background event loop. `KeyboardInterrupt` cancels it."""
    future = get_sandbox_thread().submit_coroutine(coroutine)
    try:
        return future.result()
    finally:
        future.cancel()


def call_outside_event_loop[T](function: Callable[[], T]) -> T:
    """Call `function`, which may use `asyncio.run`, in another thread if this one has a running event loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        executor = ThreadPoolExecutor(max_workers=1)
        try:
            return executor.submit(function).result()
        finally:
            executor.shutdown(wait=False)  # `KeyboardInterrupt` must not wait for `function`
    return function()

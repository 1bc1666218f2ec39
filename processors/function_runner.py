"""Runs pure functions, so that a caller can decide in which process they compute."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Protocol, cast

type Call = tuple[Callable[..., Any], tuple[Any, ...]]  # a function and its arguments


class FunctionRunner(Protocol):
    async def __call__[T](self, function: Callable[..., Awaitable[T] | T], /, *arguments: Any) -> T:
        """Return `function(*arguments)`, awaited if necessary.

        It can run in another process, and more than once. `function`, `arguments` and the result must be picklable,
        and `function` must not depend on plug-ins or any other state of this process.
        """
        ...


async def run_inline[T](function: Callable[..., Awaitable[T] | T], /, *arguments: Any) -> T:
    result = function(*arguments)
    return cast(T, await result if inspect.isawaitable(result) else result)


def run_calls(calls: list[Call]) -> dict[int, Any]:
    """Return the result of each of `calls` by index. Omit a call that raises an exception."""
    return asyncio.run(_collect_results(calls))


async def _collect_results(calls: list[Call]) -> dict[int, Any]:
    results = {}
    for index, (function, arguments) in enumerate(calls):
        with suppress(Exception):
            results[index] = await run_inline(function, *arguments)
    return results

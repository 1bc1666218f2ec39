"""An event loop on which a synchronous reward callback can await models and the sandbox."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager


@contextmanager
def open_event_loop() -> Iterator[tuple[asyncio.Runner, AsyncExitStack]]:
    """Yield a runner and an exit stack. On exit, the stack is closed on the runner's event loop."""
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        try:
            yield runner, stack
        finally:
            runner.run(stack.aclose())

"""File locks that the kernel releases when their holder exits.

These call flock directly. The filelock package registers fork handlers, which can deadlock the child when uvloop starts
a subprocess while another thread is importing or locking.
"""

import asyncio
import fcntl
import itertools
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path

log = logging.getLogger(__name__)

_POLL_INTERVAL_S = 0.2


@contextmanager
def lock_file(path: Path, *, blocking: bool = True) -> Iterator[int]:
    """Lock `path` exclusively and yield the file descriptor. A child that inherits the descriptor keeps the lock.

    If `blocking` is false and the file is already locked, raise `BlockingIOError`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX if blocking else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield file.fileno()


@asynccontextmanager
async def lock_file_async(path: Path, wait_message: str) -> AsyncIterator[int]:
    """Lock `path` by polling, so that the wait can be cancelled. Log `wait_message` if it is already locked."""
    with ExitStack() as stack:
        for attempt in itertools.count():
            try:
                descriptor = stack.enter_context(lock_file(path, blocking=False))
            except BlockingIOError:
                if attempt == 0:
                    log.info("%s", wait_message)
                await asyncio.sleep(_POLL_INTERVAL_S)
            else:
                yield descriptor
                return


def is_locked(path: Path) -> bool:
    """Return whether `path` exists and is locked. The test holds the lock briefly if it is free."""
    if not path.exists():
        return False
    try:
        with lock_file(path, blocking=False):
            return False
    except BlockingIOError:
        return True

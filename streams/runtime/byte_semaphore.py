"""A semaphore that counts bytes, which bounds the memory of a queue."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class ByteSemaphore:
    """Grants requests in first-in, first-out order. A request above `max_bytes` is granted once no bytes are in use."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._used_bytes = 0
        self._waiters: deque[tuple[int, asyncio.Future[None]]] = deque()

    async def acquire_bytes(self, byte_count: int) -> None:
        if not self._waiters and self._can_grant(byte_count):
            self._used_bytes += byte_count
            return
        granted = asyncio.get_running_loop().create_future()
        self._waiters.append((byte_count, granted))
        try:
            await granted
        except asyncio.CancelledError:
            self.release_bytes(0 if granted.cancelled() else byte_count)
            raise

    def release_bytes(self, byte_count: int) -> None:
        self._used_bytes -= byte_count
        while self._waiters:
            requested_bytes, granted = self._waiters[0]
            if not granted.cancelled():
                if not self._can_grant(requested_bytes):
                    return
                self._used_bytes += requested_bytes
                granted.set_result(None)
            self._waiters.popleft()

    @asynccontextmanager
    async def reserve_bytes(self, byte_count: int) -> AsyncIterator[None]:
        await self.acquire_bytes(byte_count)
        try:
            yield
        finally:
            self.release_bytes(byte_count)

    def _can_grant(self, byte_count: int) -> bool:
        return not self._used_bytes or self._used_bytes + byte_count <= self._max_bytes

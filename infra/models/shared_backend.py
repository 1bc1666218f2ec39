"""Reference counting for the weights that a backend has loaded."""

import asyncio
from collections import Counter

from .backend import Backend, Weights


class SharedBackend:
    """Keeps weights loaded while a role or an in-flight request references them."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._reference_counts: Counter[Weights] = Counter()
        self._load_lock = asyncio.Lock()
        self._unload_tasks: set[asyncio.Task[None]] = set()

    async def load_weights(self, weights: Weights) -> None:
        """Load `weights` if necessary, and add a reference to them."""
        async with self._load_lock:
            await self.backend.load_weights(weights)
            self.retain_weights(weights)

    def retain_weights(self, weights: Weights) -> None:
        self._reference_counts[weights] += 1

    def release_weights(self, weights: Weights) -> None:
        """Remove a reference to `weights`, and unload them in the background if it was the last."""
        self._reference_counts[weights] -= 1
        if not self._reference_counts[weights]:
            task = asyncio.create_task(self._unload_if_unused(weights))
            self._unload_tasks.add(task)
            task.add_done_callback(self._unload_tasks.discard)

    async def _unload_if_unused(self, weights: Weights) -> None:
        async with self._load_lock:
            if weights in self._reference_counts and not self._reference_counts[weights]:
                del self._reference_counts[weights]
                await self.backend.unload_weights(weights)

    async def close(self) -> None:
        await asyncio.gather(*self._unload_tasks)
        await self.backend.close()

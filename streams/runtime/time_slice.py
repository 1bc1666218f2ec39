"""Cooperative scheduling for a task that computes for long on the event loop."""

import asyncio
import time

# A freed model slot is refilled three event-loop iterations later, and each iteration runs one slice of every stage.
# A shorter slice would limit a busy stage to a small share of the loop.
_SLICE_S = 0.008


class TimeSlice:
    def __init__(self) -> None:
        self._expires_at = 0.0

    async def yield_if_expired(self) -> None:
        """Let the other tasks run if `_SLICE_S` has passed since they last did so in this method."""
        if time.monotonic() > self._expires_at:
            await asyncio.sleep(0)
            self._expires_at = time.monotonic() + _SLICE_S

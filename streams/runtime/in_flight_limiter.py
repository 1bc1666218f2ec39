"""Limits the count and the bytes of the records that one stage processes at a time."""

import asyncio
from collections.abc import Mapping

from ..stage_spec import StageSpec
from .byte_semaphore import ByteSemaphore
from .metered_model import MeteredModel

# For the sink, these are also the limits of one commit.
_DEFAULT_MAX_COUNT = 4096  # for a stage that calls no model
_DEFAULT_MAX_BYTES = 32 << 20
_BYTES_PER_MODEL_SLOT = 256 << 10  # raises the byte limit, so that it does not keep a large model server idle
# Held events wait for later events of the same stage, so they must not fill its limits. STEER bounds their count.
_HOLDING_MAX_COUNT, _HOLDING_MAX_BYTES = 1 << 18, 1 << 30


class Slot:
    """The capacity that one record holds."""

    def __init__(self, slots: asyncio.Semaphore, payload_bytes: ByteSemaphore, byte_count: int) -> None:
        self._slots = slots
        self._payload_bytes = payload_bytes
        self._byte_count = byte_count
        self._is_released = False

    def release_slot(self) -> None:
        """Return the capacity to the limiter. Later calls have no effect."""
        if not self._is_released:
            self._is_released = True
            self._slots.release()
            self._payload_bytes.release_bytes(self._byte_count)


class InFlightLimiter:
    def __init__(self, stage: StageSpec, models: Mapping[str, MeteredModel]) -> None:
        self.max_count, self.max_bytes = _DEFAULT_MAX_COUNT, _DEFAULT_MAX_BYTES
        if model_limits := [models[role].model.concurrency for role in stage.roles if role in models]:
            self.max_count = max(model_limits) * 5 // 4 + 2  # above the model's, so that a freed slot is reused at once
            self.max_bytes = max(_DEFAULT_MAX_BYTES, self.max_count * _BYTES_PER_MODEL_SLOT)
        elif stage.held_topics:
            self.max_count, self.max_bytes = _HOLDING_MAX_COUNT, _HOLDING_MAX_BYTES
        self._slots = asyncio.Semaphore(self.max_count)
        self._payload_bytes = ByteSemaphore(self.max_bytes)

    async def acquire_slot(self, payload_bytes: int) -> Slot:
        await self._slots.acquire()
        try:
            await self._payload_bytes.acquire_bytes(payload_bytes)
        except asyncio.CancelledError:  # the consumer is restarting
            self._slots.release()
            raise
        return Slot(self._slots, self._payload_bytes, payload_bytes)

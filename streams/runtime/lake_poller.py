"""Polls the lake for a newly promoted student checkpoint and for new reviews."""

import asyncio
import logging
from collections.abc import Callable

from ...infra.lake import Lake
from ...infra.lake.queries.reviews import read_reviews
from ...processors.calibration import Calibration
from ...schemas.checkpoints import CheckpointRow
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.settings import PromptSettings
from ...training import registry
from .metered_model import MeteredModel
from .worker_state import WorkerState

_POLL_INTERVAL_S = 3

log = logging.getLogger(__name__)


class LakePoller:
    def __init__(
        self, lake: Lake, state: WorkerState, student: MeteredModel | None, has_started: Callable[[], bool]
    ) -> None:
        """`student` is None if this worker does not call it. `has_started` returns whether any stage has joined."""
        self._lake = lake
        self._state = state
        self._student = student
        self._has_started = has_started
        self._base_model_name = student.name if student else ""  # a checkpoint later replaces `student.name`
        self._unloadable_checkpoint: CheckpointRow | None = None
        self._reviews_version = 0  # the version of `reviews` from which the calibration was computed

    async def register_student(self, prompt: PromptSettings) -> None:
        """Record the student's base model and `prompt` in the lake as the current ones."""
        if self._base_model_name:
            await asyncio.to_thread(registry.select_student, self._lake, self._base_model_name, prompt)

    async def poll_periodically(self) -> None:
        while True:
            await asyncio.sleep(_POLL_INTERVAL_S)
            await self.update_state()

    async def update_state(self) -> None:
        """Update the calibration from the reviews, and switch to the promoted checkpoint."""
        try:
            checkpoint = await asyncio.to_thread(self._lake.get_current_checkpoint, "student")
            reviews_version = await asyncio.to_thread(self._lake.get_version, "reviews")
            if reviews_version != self._reviews_version:
                self._state.calibration = Calibration(await asyncio.to_thread(read_reviews, self._lake))
                self._reviews_version = reviews_version
        except ServiceUnavailableError, UserError:
            return  # the sink reports a lake that stays unavailable
        if checkpoint and checkpoint.id != self._state.checkpoint and checkpoint != self._unloadable_checkpoint:
            await self._switch_checkpoint(checkpoint)

    async def _switch_checkpoint(self, checkpoint: CheckpointRow) -> None:
        """Load `checkpoint`. If that fails, raise `UserError` during start-up, or else keep the current student."""
        if student := self._student:
            try:
                await asyncio.to_thread(registry.check_base_model, self._lake, checkpoint, self._base_model_name)
                await student.model.switch_checkpoint(checkpoint.id, checkpoint.path)
            except UserError as error:
                if not self._has_started():
                    raise UserError(
                        f"{error}; or activate another checkpoint with `funicular train student --rollback`"
                    ) from error
                log.warning("Loading the checkpoint failed, so the student remains %s: %s", student.name, error)
                self._unloadable_checkpoint = checkpoint
                return
            log.info("The student is now %s", checkpoint.id)
        self._state.checkpoint = checkpoint.id

"""Predicts pass rates with a scorer checkpoint."""

import asyncio
import logging
import math
import os
import time
from collections.abc import Sequence

from ..infra.lake import Lake
from ..infra.models.gpus import build_gpu_environment
from ..infra.runtime.environment import MODELS_ENVIRONMENT
from ..infra.runtime.process import RuntimeProcess
from ..processors.student_prompt import build_student_messages
from ..schemas.checkpoints import CheckpointKind
from ..schemas.errors import ServiceUnavailableError, UserError
from ..schemas.problem import Problem
from ..schemas.settings import Settings
from ..schemas.settings.prompt import PromptSettings
from .devices import get_training_gpus
from .registry import get_active_checkpoint
from .runtime import TRAINERS_PACKAGE

log = logging.getLogger(__name__)

_RETRY_POLL_COUNT = 20  # loading a scorer blocks ranking, so a failed one is retried only after this many polls


def predict_pass_rates(
    process: RuntimeProcess, scorer_directory: str, problems: Sequence[Problem], prompt: PromptSettings
) -> list[float]:
    """Return the pass rate that the scorer in `scorer_directory`, loaded in `process`, predicts for each problem."""
    prompts = [build_student_messages(problem.statement, problem.domain, prompt) for problem in problems]
    return process.call_function(f"{TRAINERS_PACKAGE}.value_network:predict_pass_rates", scorer_directory, prompts)


def build_scorer_environment(settings: Settings) -> dict[str, str]:
    """Return an environment in which only the scorer's GPU is visible, or none if `scorer_device` is "cpu"."""
    if settings.training.scorer_device == "cpu":
        return os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    return build_gpu_environment(get_training_gpus(settings)[:1])


class PassRatePredictor:
    """Serves the active scorer, and polls for promotions and rollbacks. With no active scorer it runs no process."""

    def __init__(self, lake: Lake, settings: Settings, poll_interval_s: float = 30.0) -> None:
        self._lake = lake
        self._settings = settings
        self._poll_interval_s = poll_interval_s
        self._polled_at = self._retry_at = -math.inf
        self._promoted_path: str | None = None
        self._process: RuntimeProcess | None = None
        self._lock = asyncio.Lock()

    async def predict_pass_rate(self, problem: Problem) -> float | None:
        """Return the predicted pass rate, or None if no scorer is promoted or the promoted one is failing."""
        async with self._lock:
            if time.monotonic() - self._polled_at >= self._poll_interval_s:
                await asyncio.to_thread(self._poll_checkpoint)
                self._polled_at = time.monotonic()
            if self._promoted_path is None or time.monotonic() < self._retry_at:
                return None
            return await asyncio.to_thread(self._run_scorer, self._promoted_path, problem)

    def _poll_checkpoint(self) -> None:
        checkpoint = get_active_checkpoint(self._lake, CheckpointKind.SCORER)
        if (path := checkpoint and checkpoint.path) != self._promoted_path:
            self._promoted_path, self._retry_at = path, -math.inf
            self._stop_process()

    def _run_scorer(self, path: str, problem: Problem) -> float | None:
        try:
            if self._process is None:
                environment = build_scorer_environment(self._settings)
                self._process = RuntimeProcess(MODELS_ENVIRONMENT, self._settings.runtime, environment)
            return predict_pass_rates(self._process, path, [problem], self._settings.prompt)[0]
        except (UserError, ServiceUnavailableError, OSError, RuntimeError) as error:
            self._stop_process()
            delay_s = _RETRY_POLL_COUNT * self._poll_interval_s
            self._retry_at = time.monotonic() + delay_s
            log.warning(
                "The scorer in %s failed, so ranking continues without it for %.0f s: %s. If GPU memory is the cause, "
                "set training.gpus to a free GPU, or training.scorer_device to cpu",
                path,
                delay_s,
                str(error).strip().rpartition("\n")[2],
            )
            return None

    def _stop_process(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

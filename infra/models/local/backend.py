"""The backend that runs a transformers model in worker processes."""

import asyncio
import os
import sys
from pathlib import Path

from msgspec.structs import replace

from ....schemas.errors import UserError
from ....schemas.model_profile import ModelProfile, ReasoningFormat
from ....schemas.protocols import Completion
from ....schemas.settings import RoleSettings
from ...runtime.environment import MODELS_ENVIRONMENT, prepare_environment
from ..adapters import read_adapter_base
from ..backend import BackendConfig, BackendRequest, Weights
from ..profiles.reading import read_profile
from .messages import WorkerConfig
from .worker_pool import WorkerPool

_SMALL_STUDENT_MAX_TOKENS = 224
_CPU_MAX_TOKENS = 1024
_GPU_MAX_TOKENS = 4096


class LocalBackend:
    """A `Backend` with one `WorkerPool` for each loaded checkpoint."""

    def __init__(self, config: BackendConfig) -> None:
        self.name = config.spec.model_name
        self.concurrency = 0
        self._runtime = config.settings.runtime
        self._settings = config.role_settings
        self._on_gpu = self._is_small_model = False
        self._pools: dict[Weights, WorkerPool] = {}

    def describe_model(self, role: str, settings: RoleSettings) -> ModelProfile:
        """Return the profile in the model's files, with a lower token limit if the model does not reason.

        Each sequence reserves cache for its whole limit, so a needlessly high one would reduce the batch size.
        """
        profile = read_profile(self.name, settings)
        if profile.reasoning is not ReasoningFormat.NONE:
            return profile
        is_small_student = self._is_small_model and role == "student"
        cpu_max_tokens = _SMALL_STUDENT_MAX_TOKENS if is_small_student else _CPU_MAX_TOKENS
        return replace(
            profile, max_tokens=min(profile.token_budget, _GPU_MAX_TOKENS if self._on_gpu else cpu_max_tokens)
        )

    def check_servers(self, grace_s: float) -> dict[str, str | None]:
        """Report the model as down while none of its workers can be restarted."""
        return {self.name: next((pool.start_error for pool in self._pools.values() if pool.start_error), None)}

    async def load_weights(self, weights: Weights) -> None:
        if weights in self._pools:
            return
        config = self._build_worker_config(weights)
        pool = WorkerPool(await prepare_environment(MODELS_ENVIRONMENT, self._runtime), config, self._settings)
        ready_message = await pool.start_workers()
        self._pools[weights] = pool
        self.concurrency, self._on_gpu = ready_message.concurrency, ready_message.on_gpu
        self._is_small_model = ready_message.is_small_model

    async def unload_weights(self, weights: Weights) -> None:
        if pool := self._pools.pop(weights, None):
            await pool.stop_workers()

    async def complete(self, weights: Weights, request: BackendRequest) -> list[Completion]:
        return await self._pools[weights].dispatch_request(request)

    async def close(self) -> None:
        await asyncio.gather(*(pool.stop_workers() for pool in self._pools.values()))

    def _build_worker_config(self, weights: Weights) -> WorkerConfig:
        source, settings = os.path.expanduser(weights.path or self.name), self._settings
        if (weights.path or source.startswith(("/", "."))) and not Path(source).is_dir():
            raise UserError(f"the model directory {source} does not exist")
        adapter_base = read_adapter_base(source)
        if adapter_base is None and Path(source).is_dir() and not Path(source, "config.json").is_file():
            raise UserError(f"the directory {source} contains no model: it has no config.json or adapter_config.json")
        model, adapter = (source, None) if adapter_base is None else (adapter_base or self.name, source)
        return WorkerConfig(model, adapter, settings.dtype, settings.concurrency, bool(settings.gpus), _count_cores())


def _count_cores() -> int:
    """Return the number of cores that this process may use, limited by OMP_NUM_THREADS."""
    core_count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    thread_limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(core_count, int(thread_limit))) if thread_limit.isdigit() else core_count

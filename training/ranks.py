"""Runs a trainer on each of `training.gpus`, so that `funicular train` needs no external launcher."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..infra.models.gpus import build_gpu_environment
from ..infra.runtime.environment import MODELS_ENVIRONMENT
from ..infra.runtime.process import RuntimeProcess
from ..schemas.errors import ServiceUnavailableError
from ..schemas.settings import Settings
from .devices import get_training_gpus
from .distributed import get_world_size
from .runtime import TRAINERS_PACKAGE, call_trainer

_LOOPBACK_INTERFACE = "lo" if sys.platform == "linux" else "lo0"


def call_on_all_ranks(settings: Settings, target: str, *arguments: Any) -> Any:
    """Call `target` like `call_trainer`, with one rank per training GPU. Only rank 0 may invoke callbacks."""
    gpus = get_training_gpus(settings)
    if len(gpus) <= 1 or get_world_size() > 1:
        return call_trainer(settings, target, *arguments)
    return launch_ranks(settings.runtime, gpus, f"{TRAINERS_PACKAGE}.{target}", *arguments)


def launch_ranks(runtime: str | None, gpus: tuple[int, ...], target: str, *arguments: Any) -> Any:
    """Call `target` in a new process for each of `gpus`, and return the result of rank 0.

    The callbacks of rank 0 run in this thread. If any rank fails, all are stopped.
    """
    with ExitStack() as stack:
        store_path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="funicular-ranks-")), "store")
        processes = [
            stack.enter_context(RuntimeProcess(MODELS_ENVIRONMENT, runtime, _build_environment(gpus, rank)))
            for rank in range(len(gpus))
        ]
        for process in processes:
            process.call_function("os:getpid")  # starts the child, so that `kill_child` cannot miss it
        errors: list[Exception] = []

        def call_rank(process: RuntimeProcess) -> Any:
            process.call_function(f"{TRAINERS_PACKAGE}.distributed:join_process_group", store_path)
            return process.call_function(target, *arguments)

        def call_other_rank(process: RuntimeProcess) -> None:
            try:
                call_rank(process)
            except Exception as error:
                errors.append(error)
                processes[0].kill_child()  # NCCL would wait for the failed rank until its timeout

        executor = stack.enter_context(ThreadPoolExecutor(len(gpus) - 1))
        for process in processes[1:]:
            stack.callback(process.kill_child)  # runs before the executor waits for its threads
            executor.submit(call_other_rank, process)
        try:
            return call_rank(processes[0])
        except (ServiceUnavailableError, RuntimeError):
            if errors:
                raise errors[0] from None
            raise


def _build_environment(gpus: tuple[int, ...], rank: int) -> dict[str, str]:
    defaults = dict.fromkeys(("NCCL_SOCKET_IFNAME", "GLOO_SOCKET_IFNAME"), _LOOPBACK_INTERFACE)
    rank_variables = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": len(gpus), "LOCAL_WORLD_SIZE": len(gpus)}
    # accelerate requires an address on the CPU. Nothing listens on it, because the ranks rendezvous through a file.
    rank_environment = {name: str(value) for name, value in rank_variables.items()} | {"MASTER_ADDR": "127.0.0.1"}
    return defaults | build_gpu_environment(gpus) | rank_environment

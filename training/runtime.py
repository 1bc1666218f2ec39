"""Calls the modules of `trainers` in the model runtime. The lake, the grader and the sandbox stay in this process."""

import atexit
import pickle
from collections.abc import Callable
from functools import cache
from typing import Any

from ..infra.models.gpus import build_gpu_environment
from ..infra.runtime.environment import MODELS_ENVIRONMENT
from ..infra.runtime.process import RuntimeProcess
from ..schemas.errors import ServiceUnavailableError, UserError
from ..schemas.settings import Settings
from .devices import get_training_gpus
from .distributed import get_world_size

TRAINERS_PACKAGE = f"{__package__}.trainers"


def get_trainer_process(settings: Settings) -> RuntimeProcess:
    """Return the shared trainer process. Importing torch is slow, and a rank can join its process group only once.

    It sees only the first training GPU, unless an external launcher selects its GPU by LOCAL_RANK.
    """
    gpus = get_training_gpus(settings)
    return _create_trainer_process(settings.runtime, gpus if get_world_size() > 1 else gpus[:1])


@cache
def _create_trainer_process(runtime: str | None, gpus: tuple[int, ...]) -> RuntimeProcess:
    process = RuntimeProcess(MODELS_ENVIRONMENT, runtime, build_gpu_environment(gpus) if gpus else None)
    atexit.register(process.close)
    return process


def call_trainer(settings: Settings, target: str, *arguments: Any) -> Any:
    """Call `target`, a "module:function" in the `trainers` package, through `RuntimeProcess.call_function`."""
    return get_trainer_process(settings).call_function(f"{TRAINERS_PACKAGE}.{target}", *arguments)


def run_on_main_process[Result](settings: Settings, function: Callable[[], Result]) -> Result:
    """Run `function` on rank 0, and propagate its result, UserError or ServiceUnavailableError to every rank."""
    if get_world_size() == 1:
        return function()

    def pickle_outcome() -> bytes:  # the trainer processes relay bytes, because they cannot import every type
        try:
            return pickle.dumps(function())
        except (UserError, ServiceUnavailableError) as error:
            return pickle.dumps(error)

    outcome = pickle.loads(call_trainer(settings, "distributed:run_on_main_process", pickle_outcome))
    if isinstance(outcome, Exception):
        raise outcome
    return outcome

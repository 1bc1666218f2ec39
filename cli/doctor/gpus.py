"""Checks the GPUs, the driver and the model runtime's access to CUDA."""

import subprocess
from collections import Counter

from ...infra.models.gpus import build_gpu_environment, detect_gpus
from ...infra.runtime.environment import MODELS_ENVIRONMENT, find_program
from ...schemas.errors import UserError
from ...schemas.settings import Settings
from .result import CheckResult, CheckStatus

_MIN_DRIVER_VERSION = 580  # for CUDA 13, which the default builds of torch and vLLM use
_CUDA_TIMEOUT_S = 120
_CUDA_PROBE = "import torch; torch.ones(2, device='cuda').sum().item()"


def check_gpus(settings: Settings) -> CheckResult:
    """Query nvidia-smi, then run one operation on the first training GPU if the model runtime is installed."""
    gpus, training_gpus = detect_gpus(), settings.training.gpus
    if not all(0 <= gpu < len(gpus) for gpu in training_gpus):
        raise UserError(f"training.gpus is {list(training_gpus)}, but {len(gpus)} GPUs were detected, indexed from 0")
    if not gpus:
        return CheckResult(CheckStatus.SKIPPED, "no NVIDIA GPU was detected, so local models and training use the CPU")
    gpu_counts = Counter(f"{gpu.name} ({gpu.memory_gib:.0f} GiB)" for gpu in gpus)
    driver_version = gpus[0].driver_version
    summary = ", ".join([*(f"{count} x {name}" for name, count in gpu_counts.items()), f"driver {driver_version}"])
    is_old_driver = (major := driver_version.partition(".")[0]).isdigit() and int(major) < _MIN_DRIVER_VERSION
    advice = (
        f"CUDA 13 needs driver {_MIN_DRIVER_VERSION}: upgrade it, or set `runtime` to an environment built for it"
        if is_old_driver
        else "check that the model runtime has a CUDA build of torch, and that the GPU has free memory"
    )
    if (python := find_program(MODELS_ENVIRONMENT, settings.runtime)) is None:
        if is_old_driver:
            return CheckResult(CheckStatus.WARNING, f"{summary}; {advice}")
        return CheckResult(CheckStatus.OK, f"{summary}; to check torch too, run `funicular install` first")
    environment = build_gpu_environment(training_gpus[:1])
    try:
        result = subprocess.run(
            [python, "-P", "-c", _CUDA_PROBE], env=environment, capture_output=True, text=True, timeout=_CUDA_TIMEOUT_S
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"{summary}; torch did not finish one operation within {_CUDA_TIMEOUT_S} s") from None
    if result.returncode:
        last_line = result.stderr.strip().rpartition("\n")[2]
        raise UserError(f"{summary}; torch cannot use CUDA ({last_line}); {advice}")
    return CheckResult(CheckStatus.OK, f"{summary}; torch ran an operation on a GPU")

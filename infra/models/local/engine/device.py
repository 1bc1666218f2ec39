"""Decides whether torch runs on a GPU."""

import torch

from .....schemas.errors import UserError
from ...gpus import detect_gpus


def detect_gpu() -> bool:
    """Return whether torch can use a GPU. Raise `UserError` if the machine has one that torch cannot use."""
    if torch.cuda.is_available():
        return True
    if gpus := detect_gpus():
        build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "the CPU only"
        raise UserError(
            f"torch {torch.__version__}, built for {build}, cannot use the {gpus[0].name} with driver "
            f"{gpus[0].driver_version}. Update the NVIDIA driver, or set `runtime` to an environment whose torch "
            "supports it. To use the CPU, set CUDA_VISIBLE_DEVICES to an empty string"
        )
    return False

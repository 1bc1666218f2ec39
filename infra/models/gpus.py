"""Detects GPUs and assigns them to child processes."""

import asyncio
import os
import shutil
import subprocess
from typing import NamedTuple

from ...schemas.errors import UserError
from ...schemas.settings.models import RoleSettings

GPU_OVERLAP_ADVICE = "give each role its own gpus, or divide the memory with --gpu-memory-utilization in vllm_args"

_QUERY_ARGUMENTS = (
    "--query-gpu=index,uuid,memory.total,memory.free,driver_version,name",
    "--format=csv,noheader,nounits",
)
_QUERY_TIMEOUT_S = 30


class Gpu(NamedTuple):
    number: int  # the index that a `gpus` setting uses
    name: str
    memory_gib: float  # 0 if nvidia-smi does not report it
    free_gib: float
    driver_version: str


def build_gpu_environment(gpus: tuple[int, ...]) -> dict[str, str]:
    """Return a copy of this process's environment in which only `gpus` are visible.

    If CUDA_VISIBLE_DEVICES is already set, `gpus` are indexes into that list.
    """
    if not gpus:
        return dict(os.environ)
    visible_devices = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible_devices is None:
        # By default CUDA sorts different GPU models by speed, and its indexes would not match nvidia-smi's.
        return {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", **os.environ, "CUDA_VISIBLE_DEVICES": ",".join(map(str, gpus))}
    devices = [device for device in visible_devices.split(",") if device]
    if not all(0 <= gpu < len(devices) for gpu in gpus):
        raise UserError(f"gpus is {list(gpus)}, but CUDA_VISIBLE_DEVICES lists {len(devices)}, indexed from 0")
    return os.environ | {"CUDA_VISIBLE_DEVICES": ",".join(devices[gpu] for gpu in gpus)}


def get_vllm_gpus(settings: RoleSettings) -> tuple[int, ...]:
    """Return the GPUs of a `vllm:` role: `settings.gpus`, or by default the first `settings.tensor_parallel`."""
    gpus = settings.gpus or tuple(range(settings.tensor_parallel or 1))
    if len(gpus) % (settings.tensor_parallel or 1):
        raise UserError(f"tensor_parallel is {settings.tensor_parallel}, which does not divide the GPUs {list(gpus)}")
    return gpus


def has_memory_limit(settings: RoleSettings) -> bool:
    return any("memory" in argument for argument in settings.vllm_args)


def check_gpu_overlap(first_role: RoleSettings, second_role: RoleSettings) -> None:
    """Raise `UserError` if two vLLM servers would share a GPU with no memory limit.

    By default vLLM allocates most of a GPU's memory, and the second server would fail only after minutes of loading.
    """
    shared_gpus = sorted(set(get_vllm_gpus(first_role)) & set(get_vllm_gpus(second_role)))
    if shared_gpus and not (has_memory_limit(first_role) or has_memory_limit(second_role)):
        raise UserError(
            f"{first_role.model} and {second_role.model} would compete for the memory of GPU {shared_gpus[0]}: "
            f"{GPU_OVERLAP_ADVICE}"
        )


async def require_gpus(gpus: tuple[int, ...]) -> None:
    """Raise `UserError` unless this machine has an NVIDIA GPU at each index in `gpus`."""
    gpu_count = len(await asyncio.to_thread(detect_gpus))
    if not gpu_count:
        raise UserError(
            "vllm: needs an NVIDIA GPU, and none was detected. Remove the vllm: prefix to run the model "
            "on the CPU, or give the URL of a server on another machine"
        )
    if not all(0 <= gpu < gpu_count for gpu in gpus):
        raise UserError(f"the role requires the GPUs {list(gpus)}, but this machine has {gpu_count}, indexed from 0")


def detect_gpus() -> list[Gpu]:
    """Return the NVIDIA GPUs that CUDA_VISIBLE_DEVICES exposes. The list is empty if nvidia-smi is missing or fails."""
    if not shutil.which("nvidia-smi"):
        return []
    try:
        result = subprocess.run(
            ["nvidia-smi", *_QUERY_ARGUMENTS], capture_output=True, text=True, timeout=_QUERY_TIMEOUT_S
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"nvidia-smi did not finish within {_QUERY_TIMEOUT_S} s; check the NVIDIA driver") from None
    rows = [row for line in result.stdout.splitlines() if len(row := line.split(", ", 5)) == 6 and row[0].isdigit()]
    if rows and (visible_devices := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        rows = _select_visible_rows(rows, visible_devices)
    return [
        Gpu(number, name, _parse_mib_as_gib(total_mib), _parse_mib_as_gib(free_mib), driver_version)
        for number, (_, _, total_mib, free_mib, driver_version, name) in enumerate(rows)
    ]


def _parse_mib_as_gib(text: str) -> float:
    return int(text) / 1024 if text.isdigit() else 0


def _select_visible_rows(rows: list[list[str]], visible_devices: str) -> list[list[str]]:
    """Resolve each index or UUID prefix in `visible_devices`, and stop at the first invalid one, as CUDA does."""
    visible_rows = []
    for device in map(str.strip, visible_devices.split(",")):
        if device.startswith("MIG-"):  # the query lists only whole GPUs
            visible_rows.append([device, device, "", "", rows[0][4], "MIG instance"])
        elif row := next((row for row in rows if device == row[0] or (device and row[1].startswith(device))), None):
            visible_rows.append(row)
        else:
            break
    return visible_rows

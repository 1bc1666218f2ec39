"""Assigns GPUs to training, scoring and rollouts."""

from functools import cache

from msgspec.structs import replace

from ..infra.models.gpus import detect_gpus, get_vllm_gpus
from ..schemas.errors import UserError
from ..schemas.model_spec import BackendKind
from ..schemas.settings import ROLES, RoleSettings, Settings
from .distributed import get_world_size


def get_training_gpus(settings: Settings) -> tuple[int, ...]:
    """Return `training.gpus`, or by default one GPU, or under an external launcher all. Empty means the CPU."""
    role_gpus = frozenset(gpu for role in map(settings.resolve_role, ROLES) for gpu in _get_role_gpus(role))
    return _select_gpus(settings.training.gpus, role_gpus)


def assign_gpus(role: RoleSettings, gpus: tuple[int, ...]) -> RoleSettings:
    """Return `role` on `gpus`, with its own number of GPUs per replica if that divides them."""
    replica_size = role.tensor_parallel or len(role.gpus) or 1
    return replace(role, gpus=gpus, tensor_parallel=1 if len(gpus) % replica_size else replica_size)


def create_scoring_role(settings: Settings, role_name: str, weights: str) -> RoleSettings:
    """Return the role with `weights` on the training GPUs, so that scoring does not disturb the factory's server.

    A `vllm:` role is scored with vLLM, and any other with transformers. Sampling settings are unchanged.
    """
    role = settings.resolve_role(role_name)
    prefix = (role.spec and role.spec.kind.value.prefix) or ""
    return replace(assign_gpus(role, get_training_gpus(settings)), model=prefix + weights, concurrency=None)


def _get_role_gpus(role: RoleSettings) -> tuple[int, ...]:
    if role.spec is None or role.spec.kind is BackendKind.SERVER:
        return ()
    return get_vllm_gpus(role) if role.spec.kind is BackendKind.VLLM else role.gpus or (0,)


@cache  # the choice must not change when training itself allocates memory
def _select_gpus(configured_gpus: tuple[int, ...], role_gpus: frozenset[int]) -> tuple[int, ...]:
    gpus = detect_gpus()
    if any(number >= len(gpus) for number in configured_gpus):
        raise UserError(f"training.gpus is {list(configured_gpus)}, but this machine has {len(gpus)}, indexed from 0")
    if configured_gpus or not gpus:
        return configured_gpus
    if get_world_size() > 1:
        return tuple(gpu.number for gpu in gpus)
    # An idle role's GPU is free now, but the factory may start during the round.
    free_gpus = [gpu for gpu in gpus if gpu.number not in role_gpus and 2 * gpu.free_gib >= gpu.memory_gib]
    return (max(free_gpus or gpus, key=lambda gpu: gpu.free_gib).number,)

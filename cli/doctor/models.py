"""Checks each model with one small request."""

import time

from msgspec.structs import replace

from ...infra.models import RoleModel
from ...infra.models.backend import Backend, BackendConfig
from ...infra.models.gpus import get_vllm_gpus, require_gpus
from ...infra.models.profiles.files import find_model_directory
from ...infra.models.registry import create_backend
from ...infra.models.remote.backend import ServerBackend
from ...infra.models.shared_backend import SharedBackend
from ...infra.models.vllm.backend import validate_config
from ...infra.models.vllm.lease import find_running_server
from ...infra.runtime.environment import MODELS_ENVIRONMENT, find_program
from ...schemas.errors import UserError
from ...schemas.model_spec import TRAINER_STUDENT, BackendKind, ModelSpec
from ...schemas.protocols import CompletionRequest, FinishReason, Message
from .result import CheckResult, CheckStatus

_OUTAGE_TIMEOUT_S = 5.0
_SERVER_TIMEOUT_S = 60.0
_PROBE_MAX_TOKENS = 32
_MIN_REASONING_TOKENS = 16_384
_PROBE_REQUEST = CompletionRequest(messages=(Message("user", "What is 2 + 3?"),), seed=0, max_tokens=_PROBE_MAX_TOKENS)


async def check_model(config: BackendConfig, start_models: bool) -> CheckResult:
    """Send one request to the model of `config`. Without `start_models`, skip a model that takes minutes to start."""
    spec, settings = config.spec, config.settings
    if spec.text == TRAINER_STUDENT:
        return CheckResult(CheckStatus.SKIPPED, "the trainer takes its problems from the feed, and is never called")
    config = config._replace(role_settings=replace(config.role_settings, patience_s=_OUTAGE_TIMEOUT_S))
    if spec.kind is BackendKind.SERVER:
        return await _probe_backend(_create_server_backend(config), config)
    if spec.kind is BackendKind.VLLM:
        validate_config(config)
        # Connect directly, because the factory's server may have loaded a checkpoint instead of the base model.
        if record := find_running_server(settings.home_path, spec.model_name, config.role_settings):
            client_config = config._replace(spec=ModelSpec.from_text(f"{record.url}/v1"))
            return await _probe_backend(_create_server_backend(client_config, record.api_key), config)
        gpus = get_vllm_gpus(config.role_settings)
        if config.role_settings.vllm_program is None:
            await require_gpus(gpus)
        skip_reason = "is not running"
    elif find_program(MODELS_ENVIRONMENT, settings.runtime) is None:
        skip_reason = "needs the model runtime, which is not installed"
    elif not _has_local_weights(spec.model_name):
        skip_reason = "has no weights on this machine"
    else:
        skip_reason = None
    if skip_reason and not start_models:
        return CheckResult(CheckStatus.SKIPPED, f"{spec.text} {skip_reason}; add --start to load and call it")
    return await _probe_backend(create_backend(config), config)


def _create_server_backend(config: BackendConfig, api_key: str | None = None) -> ServerBackend:
    timeout_s = min(config.role_settings.timeout_s, _SERVER_TIMEOUT_S)
    return ServerBackend(config._replace(role_settings=replace(config.role_settings, timeout_s=timeout_s)), api_key)


def _has_local_weights(model_name: str) -> bool:
    directory = find_model_directory(model_name)
    return directory is not None and any(path.suffix in (".safetensors", ".bin") for path in directory.glob("*"))


async def _probe_backend(backend: Backend, config: BackendConfig) -> CheckResult:
    role = config.roles[0]
    shared_backend = SharedBackend(backend)
    try:
        model = await RoleModel.from_backend(role, config.settings.resolve_role(role), shared_backend)
        started_at = time.monotonic()
        (completion,) = await model.complete(_PROBE_REQUEST)
        elapsed_s = time.monotonic() - started_at
    finally:
        await shared_backend.close()
    if completion.finish is FinishReason.FAILED:
        raise UserError(f"{model.name} failed a short request; check {role}.extra_body and the server's log")
    profile = model.profile
    summary = (
        f"{model.name} responded in {elapsed_s:.1f} s; reasoning {profile.reasoning}, "
        f"context {profile.context_length or 'unknown'}, max_tokens {model.max_tokens}"
    )
    if profile.is_reasoning_model and model.max_tokens < _MIN_REASONING_TOKENS:
        setting = f"{role}.max_tokens" if profile.max_tokens else "the context length, such as vLLM's --max-model-len"
        return CheckResult(CheckStatus.WARNING, f"{summary}; long reasoning will be truncated: raise {setting}")
    return CheckResult(CheckStatus.OK, summary)


def split_servers(config: BackendConfig) -> list[BackendConfig]:
    """Return one configuration for each server of `config`, so that a working server does not hide a failing one."""
    specs = [
        ModelSpec.from_text(f"{server.url}#{server.model_name}" if server.model_name else server.url)
        for server in config.spec.servers
    ]
    return [config._replace(spec=spec) for spec in specs] or [config]

"""The backend for `vllm:NAME`: a `ServerBackend` connected to a vLLM server that Funicular manages."""

import asyncio
import os
from pathlib import Path

from msgspec.structs import replace

from ....schemas.errors import UserError
from ....schemas.model_profile import ModelProfile
from ....schemas.model_spec import ModelSpec
from ....schemas.protocols import Completion
from ....schemas.settings import ROLES, RoleSettings
from ..adapters import read_adapter_base
from ..backend import BASE_WEIGHTS, BackendConfig, BackendRequest, Weights
from ..gpus import check_gpu_overlap
from ..remote.backend import ServerBackend
from .server import VllmServer


class VllmBackend:
    """A `Backend` that loads LoRA adapters into the running server, and restarts the server for a full model."""

    def __init__(self, config: BackendConfig) -> None:
        validate_config(config)
        self.name = name = config.spec.model_name
        self._roles = config.roles
        adapter_base = read_adapter_base(name)
        self._base_model = adapter_base or os.path.expanduser(name)
        self._base_adapter = BASE_WEIGHTS
        if adapter_base is not None:  # the spec itself names an adapter
            self._base_adapter = Weights(Path(name).name, str(Path(name).expanduser().resolve()))
        enable_lora = "student" in config.roles or adapter_base is not None
        log_path = config.settings.home_path / "logs" / f"vllm-{config.roles[0]}.log"
        # The server's context must be long enough for every role. None selects the longest that fits.
        context_lengths = [config.settings.resolve_role(role).context_length or 0 for role in config.roles]
        context_length = max(context_lengths) if all(context_lengths) else None
        role_settings = replace(config.role_settings, context_length=context_length)
        self._server = VllmServer(name, role_settings, enable_lora, log_path, config.settings)
        client_config = config._replace(spec=ModelSpec.from_text(f"{self._server.url}/v1"), role_settings=role_settings)
        self._client = ServerBackend(client_config, self._server.api_key)
        self.concurrency = self._client.concurrency
        self._latest_weights = BASE_WEIGHTS
        self._in_flight_count = 0
        self._accepting_requests = asyncio.Event()
        self._accepting_requests.set()

    def describe_model(self, role: str, settings: RoleSettings) -> ModelProfile:
        return self._client.describe_model(role, settings)

    def check_servers(self, grace_s: float) -> dict[str, str | None]:
        """Map the server to its error or None. The result is empty while it restarts to load another checkpoint."""
        return self._client.check_servers(grace_s) if self._accepting_requests.is_set() else {}

    async def load_weights(self, weights: Weights) -> None:
        model, adapter = self._resolve_weights(weights)
        try:
            # A role opens with the base weights, and may then switch to the checkpoint that another command serves.
            if weights != BASE_WEIGHTS:
                self._server.check_served_model(model)
            if model != self._server.model:
                await self._restart_server(model)
            await self._client.load_weights(BASE_WEIGHTS)
            await self._client.load_weights(adapter)
            self._latest_weights = weights
        finally:
            self._accepting_requests.set()

    async def unload_weights(self, weights: Weights) -> None:
        await self._client.unload_weights(self._resolve_weights(weights)[1])

    async def complete(self, weights: Weights, request: BackendRequest) -> list[Completion]:
        if not self._accepting_requests.is_set():
            await self._accepting_requests.wait()
            weights = self._latest_weights  # the restart has unloaded the requested weights
        model, adapter = self._resolve_weights(weights)
        self._in_flight_count += 1
        try:
            completions = await self._client.complete(adapter, request)
            self._server.check_served_model(model)  # the server's owner may have restarted it during the request
            return completions
        finally:
            self._in_flight_count -= 1

    async def close(self) -> None:
        await self._server.stop_server()
        await self._client.close()

    def _resolve_weights(self, weights: Weights) -> tuple[str, Weights]:
        """Return the full model to serve and the adapter to apply to it, which is `BASE_WEIGHTS` for no adapter."""
        if weights.path is None:
            return self._base_model, self._base_adapter
        adapter_base = read_adapter_base(weights.path)
        if adapter_base is None:
            return weights.path, BASE_WEIGHTS
        # An adapter may have been trained on a fully fine-tuned checkpoint.
        if os.path.isdir(adapter_base) and os.path.realpath(adapter_base) != os.path.realpath(self._base_model):
            return adapter_base, weights
        return self._base_model, weights

    async def _restart_server(self, model: str) -> None:
        """Serve `model`. The GPUs fit only one full model, so in-flight requests finish first and new ones wait."""
        previous_model = self._server.model
        if previous_model is None:
            return await self._server.serve_model(model)
        if len(self._roles) > 1:
            raise UserError(
                f"{model} is a full model, and the roles {', '.join(self._roles)} share one vLLM server: "
                "train with LoRA, or give the student a separate model"
            )
        self._accepting_requests.clear()
        while self._in_flight_count:
            await asyncio.sleep(0.05)
        try:
            return await self._server.serve_model(model)
        except UserError:
            await self._server.serve_model(previous_model)
            raise


def validate_config(config: BackendConfig) -> None:
    """Raise `UserError` if the spec names no model, or if its GPUs overlap those of another role."""
    spec = config.spec
    for other_role in map(config.settings.resolve_role, ROLES):
        if (other_spec := other_role.spec) and other_spec.kind is spec.kind and other_spec != spec:
            check_gpu_overlap(config.role_settings, other_role)
    if not spec.model_name or spec.model_name.startswith("-"):
        raise UserError(f"{spec.text} names no model; use a spec such as vllm:Qwen/Qwen3-8B")

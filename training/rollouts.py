"""Runs GRPO, with its completions sampled by a private vLLM server when there is a GPU.

TRL's own vLLM modes import vLLM in the trainer's process, which has a newer torch than vLLM supports. Here the trainer
saves its policy at each step, and the server loads it: an adapter while running, or a full model by restarting.
"""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import aiohttp
from msgspec.structs import replace

from ..infra.models.adapters import read_adapter_base
from ..infra.models.vllm.server import VllmServer
from ..schemas.errors import ServiceUnavailableError, UserError
from ..schemas.protocols import Completion
from ..schemas.settings import RoleSettings, Settings
from ..schemas.settings.training import RolloutEngine
from .devices import assign_gpus, get_training_gpus
from .plan import Metrics
from .ranks import call_on_all_ranks
from .trainer_inputs import ProfiledModel, Prompt, RolloutRequest, SampledTokens

log = logging.getLogger(__name__)

type RewardFunction = Callable[[list[int], list[Completion]], Awaitable[Sequence[float | None]]]

_VLLM_LORA_RANKS = (64, 128, 256, 320, 512)  # the values of --max-lora-rank from the server's default upwards
_MAX_ATTEMPTS = 2
_MAX_ERROR_CHARS = 400


class GrpoRunner:
    """Trains the model of `role_name`. Reward functions run on `runner`, and `exit_stack` stops the server."""

    def __init__(self, settings: Settings, role_name: str, runner: asyncio.Runner, exit_stack: AsyncExitStack) -> None:
        self._settings = settings
        self._runner = runner
        self._server = None
        if role := create_rollout_role(settings, role_name):
            self._server = RolloutServer(settings, role)
            exit_stack.push_async_callback(self._server.close)

    def train_policy(
        self,
        model: ProfiledModel,
        prompts: Sequence[Prompt] | int,
        reward_function: RewardFunction,
        max_tokens: int,
        work_directory: Path,
        prompt_function: Callable[[list[int], int], list[Prompt]] | None = None,
    ) -> tuple[Path, Metrics]:
        """Call `train_grpo` of `trainers.grpo` on every rank. Return the output directory and the metrics."""
        runner, server = self._runner, self._server

        async def compute_rewards(indexes: list[int], completions: list[Completion]) -> list[float | None]:
            return list(await reward_function(indexes, completions))

        return call_on_all_ranks(
            self._settings,
            "grpo:train_grpo",
            model,
            prompts,
            lambda indexes, completions: runner.run(compute_rewards(indexes, completions)),
            max_tokens,
            self._settings.training,
            work_directory,
            server and (lambda directory, requests: runner.run(server.sample_rollouts(directory, requests))),
            prompt_function,
        )


def create_rollout_role(settings: Settings, role_name: str) -> RoleSettings | None:
    """Return the settings of the rollout server, or None if the trainer samples with transformers."""
    training, training_gpus = settings.training, get_training_gpus(settings)
    gpus = training.rollout_gpus or training_gpus
    if training.rollouts == RolloutEngine.TRANSFORMERS or (training.rollouts == RolloutEngine.AUTO and not gpus):
        return None
    role = assign_gpus(settings.resolve_role(role_name), gpus)
    max_lora_rank = next(rank for rank in _VLLM_LORA_RANKS if rank >= training.lora_rank)
    arguments = ("--max-lora-rank", str(max_lora_rank)) if training.lora else ()
    if set(gpus) & set(training_gpus):
        arguments += ("--gpu-memory-utilization", str(training.rollout_memory_share))
    return replace(role, vllm_args=role.vllm_args + arguments)


class RolloutServer:
    """A vLLM server that starts on first use, and that no other command shares."""

    def __init__(self, settings: Settings, role: RoleSettings) -> None:
        self._settings = settings
        self._role = role
        self._served_name = f"policy-{secrets.token_hex(4)}"  # commands share the servers that have the same name
        self._server: VllmServer | None = None
        self._adapter_name: str | None = None
        self._adapter_count = 0

    async def close(self) -> None:
        server, self._server, self._adapter_name = self._server, None, None
        if server:
            await server.stop_server()

    async def sample_rollouts(self, policy_directory: Path, requests: Sequence[RolloutRequest]) -> list[SampledTokens]:
        """Return the tokens that the weights in `policy_directory` sample for each of `requests`."""
        for attempt in range(1, _MAX_ATTEMPTS + 1):
            try:
                return await self._sample_once(str(policy_directory), requests)
            except aiohttp.ClientError as error:
                await self.close()
                log.warning("vLLM failed during rollouts (attempt %d of %d): %s", attempt, _MAX_ATTEMPTS, error)
        raise ServiceUnavailableError(f"vLLM failed during rollouts; see {self._get_log_path()}")

    async def _sample_once(self, policy_directory: str, requests: Sequence[RolloutRequest]) -> list[SampledTokens]:
        adapter_base = read_adapter_base(policy_directory)
        server = self._server = self._server or VllmServer(
            self._served_name, self._role, adapter_base is not None, self._get_log_path(), self._settings
        )
        if adapter_base is None or server.model != adapter_base:
            await server.serve_model(adapter_base or policy_directory)
        async with aiohttp.ClientSession(
            server.url,
            connector=aiohttp.TCPConnector(limit=0),
            headers={"Authorization": f"Bearer {server.api_key}"},
            timeout=aiohttp.ClientTimeout(),  # `VllmServer` restarts a hung server, which closes the connections
        ) as session:
            if adapter_base is not None:
                await self._replace_adapter(session, policy_directory)
            model_name = self._adapter_name or self._served_name
            return await asyncio.gather(*(_sample_tokens(session, model_name, request) for request in requests))

    async def _replace_adapter(self, session: aiohttp.ClientSession, directory: str) -> None:
        """Load the adapter under a new name, because vLLM's prefix cache is keyed by that name."""
        if self._adapter_name:
            await _post_json(session, "/v1/unload_lora_adapter", {"lora_name": self._adapter_name})
        self._adapter_count += 1
        self._adapter_name = f"{self._served_name}-{self._adapter_count}"
        await _post_json(session, "/v1/load_lora_adapter", {"lora_name": self._adapter_name, "lora_path": directory})

    def _get_log_path(self) -> Path:
        return self._settings.home_path / "logs" / "vllm-rollouts.log"


def build_rollout_body(model_name: str, request: RolloutRequest) -> dict[str, Any]:
    """Return a body for /v1/completions. It disables the model's sampling defaults, which would bias the gradient."""
    return {
        "model": model_name,
        "prompt": request.prompt_ids,
        "max_tokens": request.max_tokens,
        "stop_token_ids": request.stop_token_ids,
        "seed": request.seed,
        "temperature": 1.0,
        "top_p": 1.0,
        "top_k": 0,
        "min_p": 0.0,
        "repetition_penalty": 1.0,
        "return_token_ids": True,
        "logprobs": 1,
    }


async def _sample_tokens(session: aiohttp.ClientSession, model_name: str, request: RolloutRequest) -> SampledTokens:
    response = await _post_json(session, "/v1/completions", build_rollout_body(model_name, request))
    choice = (await response.json())["choices"][0]
    return SampledTokens(choice["token_ids"], choice["logprobs"]["token_logprobs"])


async def _post_json(session: aiohttp.ClientSession, path: str, body: dict[str, Any]) -> aiohttp.ClientResponse:
    """Return the complete response. Raise `UserError` for a 4xx status, and `aiohttp.ClientError` for a 5xx."""
    response = await session.post(path, json=body)
    text = await response.text()
    if 400 <= response.status < 500:
        raise UserError(
            f"vLLM rejected a rollout request to {path}: {text[:_MAX_ERROR_CHARS]}. If its context is too short, "
            "raise training.rollout_memory_share, set training.rollout_gpus, or lower the token limit"
        )
    response.raise_for_status()
    return response

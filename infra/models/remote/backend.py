"""Sends requests for one model to one or more servers, with retries until success or the outage timeout."""

import asyncio
import contextlib
import logging
import random
import time
from pathlib import Path

import aiohttp
from msgspec.structs import replace

from ....schemas.errors import ServiceUnavailableError, UserError
from ....schemas.model_profile import ModelProfile
from ....schemas.protocols import Completion
from ....schemas.settings import RoleSettings
from ....schemas.text import derive_random_seed
from ..adapters import read_adapter_base
from ..backend import BASE_WEIGHTS, BackendConfig, BackendRequest, Weights
from ..profiles.files import find_model_directory
from .address import resolve_addresses
from .concurrency import ConcurrencyLimiter, EndpointState
from .endpoint import PROBE_REQUEST, Endpoint
from .errors import EndpointError, ErrorCause
from .http_client import CONNECT_TIMEOUT_S

log = logging.getLogger(__name__)

# vLLM's usual batch of 256, and 32 in the server's queue to fill a slot while the next request is on its way.
DEFAULT_CONCURRENCY = 288
_MAX_CONNECT_ATTEMPTS = 3
_BACKOFF_ERROR_COUNT = 8  # this many consecutive errors indicate a faulty server, not a faulty request
# A request is abandoned after this many failures of one cause, on servers that complete other requests.
_MAX_FAILURES = {ErrorCause.SERVER_ERROR: 6, ErrorCause.TIMEOUT: 3, ErrorCause.INVALID_REQUEST: 1}


class ServerBackend:
    """A `Backend` that balances requests across the OpenAI-compatible servers in `config.spec`."""

    def __init__(self, config: BackendConfig, api_key: str | None = None) -> None:
        settings = config.role_settings
        addresses = resolve_addresses(config.spec, settings.api_key_env, api_key)
        self._session = aiohttp.ClientSession(
            # `ConcurrencyLimiter` is the only connection limit. vLLM closes a connection that is idle for 5 s.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT_S),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        limit_per_server = settings.concurrency or DEFAULT_CONCURRENCY
        self._endpoints = [Endpoint(address, self._session, settings) for address in addresses]
        self._limiter = ConcurrencyLimiter([EndpointState(endpoint, limit_per_server) for endpoint in self._endpoints])
        self._outage_timeout_s = settings.patience_s
        self._last_success_at = 0.0
        self._outage: tuple[float, EndpointError] | None = None  # its start time and its latest error
        self.concurrency = limit_per_server * len(addresses)
        self.name = ""

    def describe_model(self, role: str, settings: RoleSettings) -> ModelProfile:
        """Return the profile in the model's files if this machine has them, with the shortest served context length."""
        profile = ModelProfile()
        weights_names = (name for endpoint in self._endpoints for name in (endpoint.card.root, endpoint.model))
        if weights := next((name for name in weights_names if name and find_model_directory(name)), None):
            from ..profiles.reading import read_profile  # imports Jinja, which slows start-up

            profile = read_profile(weights, settings)
        context_lengths = [length for endpoint in self._endpoints if (length := endpoint.card.get_context_length())]
        return replace(profile, context_length=min(context_lengths, default=profile.context_length))

    async def load_weights(self, weights: Weights) -> None:
        if weights.path is None:
            if not self.name:
                await self._connect_servers()
            return
        if Path(weights.path).is_dir() and read_adapter_base(weights.path) is None:
            raise UserError(
                f"{weights.path} is a full model, and a running server can load only a LoRA adapter: "
                "train with LoRA, or use the spec vllm:NAME so that Funicular starts the server"
            )
        for endpoint in self._endpoints:
            # An unavailable server loads the adapter when a request next reaches it.
            with contextlib.suppress(EndpointError):
                await endpoint.adapters.load_adapter(weights)

    async def unload_weights(self, weights: Weights) -> None:
        if weights != BASE_WEIGHTS:
            for endpoint in self._endpoints:
                with contextlib.suppress(EndpointError):
                    await endpoint.adapters.unload_adapter(weights)

    def check_servers(self, grace_s: float) -> dict[str, str | None]:
        """Map each server's URL to its error if it has been failing for `grace_s`, and otherwise to None."""
        return {str(state.endpoint.url): state.health.check_health(grace_s) for state in self._limiter.states}

    async def close(self) -> None:
        await asyncio.gather(*(state.health.close() for state in self._limiter.states))
        await self._session.close()

    async def _connect_servers(self) -> None:
        """Fetch the model name. At least one server must be available; the others may become available later."""
        errors = await asyncio.gather(*map(_connect_endpoint, self._endpoints))
        available_endpoints = [
            endpoint for endpoint, error in zip(self._endpoints, errors, strict=True) if error is None
        ]
        if not available_endpoints:
            raise UserError(f"{errors[0]}: start the server, or check the URL")
        has_explicit_model = any(endpoint.has_explicit_model for endpoint in available_endpoints)
        if not has_explicit_model and len({endpoint.model for endpoint in available_endpoints}) > 1:
            served_models = ", ".join(f"{endpoint.url} has {endpoint.model}" for endpoint in available_endpoints)
            raise UserError(f"the servers of one role must serve one model, but {served_models}")
        self.name = available_endpoints[0].model
        for endpoint, error in zip(self._endpoints, errors, strict=True):
            if error is not None:
                log.warning("%s; continuing without it until it is available", error)
                endpoint.model = endpoint.model or self.name

    async def complete(self, weights: Weights, request: BackendRequest) -> list[Completion]:
        completions = await self._send_with_retries(weights, request)
        if len(completions) >= request.n:
            return completions
        # The server ignores or rejects `n`, or failed some samples, so each remaining sample needs its own request.
        seeds = [derive_random_seed(request.seed, index) for index in range(len(completions), request.n)]
        tasks = [
            asyncio.create_task(self._send_with_retries(weights, replace(request, n=1, seed=seed))) for seed in seeds
        ]
        try:
            completions += [completion for (completion,) in await asyncio.gather(*tasks)]
        finally:
            for task in tasks:
                task.cancel()
        prompt_tokens = sum(completion.prompt_tokens for completion in completions)  # every request is billed
        return [
            replace(completion, prompt_tokens=0 if index else prompt_tokens)
            for index, completion in enumerate(completions)
        ]

    async def _send_with_retries(self, weights: Weights, request: BackendRequest) -> list[Completion]:
        """Send `request` until it succeeds, or return failed completions if only this request keeps failing.

        Each failure on a healthy server adds `1 / _MAX_FAILURES[cause]` to `failure_score`. The request is abandoned
        when that score reaches 1, or when other requests still succeed one outage timeout after its first failure.
        """
        started_at = time.monotonic()
        state, first_failed_at, failure_count, failure_score = None, 0.0, 0, 0.0
        abandoned_prompt_tokens = abandoned_tokens = 0
        while True:
            state = await self._acquire_slot(state, started_at)
            try:
                completions = await self._send_request(state, weights, request)
                break
            except EndpointError as error:
                last_error = error.with_traceback(None)  # its frames hold the partial response
            abandoned_prompt_tokens += last_error.prompt_tokens
            abandoned_tokens += last_error.completion_tokens
            failure_count += 1
            first_failed_at = first_failed_at or time.monotonic()
            if last_error.cause is not ErrorCause.INVALID_REQUEST:
                await asyncio.sleep(min(5.0, 0.02 * 2 ** min(failure_count, 8)) * random.uniform(0.5, 1))
            if last_error.cause in _MAX_FAILURES and await self._is_server_healthy(state, weights, request, last_error):
                failure_score += 1 / _MAX_FAILURES[last_error.cause]
            is_starved = self._last_success_at - first_failed_at > self._outage_timeout_s
            if failure_score > 0.999 or is_starved:
                log.warning("Abandoned a request that keeps failing while other requests succeed: %s", last_error)
                completions = request.create_failed_completions()
                break
        completions[0] = replace(
            completions[0],
            prompt_tokens=completions[0].prompt_tokens + abandoned_prompt_tokens,
            abandoned_tokens=completions[0].abandoned_tokens + abandoned_tokens,
        )
        return completions

    async def _acquire_slot(self, last_failed_server: EndpointState | None, started_at: float) -> EndpointState:
        """Wait for a slot. Time in the queue counts toward the outage timeout only while no request progresses."""
        while True:
            remaining_s = self._outage_timeout_s
            if self._outage:
                outage_started_at, error = self._outage
                output_times = (endpoint.activity.last_sustained_output_at for endpoint in self._endpoints)
                remaining_s -= time.monotonic() - max(outage_started_at, started_at, *output_times)
                if remaining_s <= 0:
                    raise ServiceUnavailableError(
                        f"every request to {self.name} has failed for {self._outage_timeout_s:g} s: {error}"
                    )
            if state := await self._limiter.acquire_slot(last_failed_server, remaining_s):
                return state

    async def _send_request(self, state: EndpointState, weights: Weights, request: BackendRequest) -> list[Completion]:
        """Send `request` once, in a slot that the caller has acquired on `state`, and release that slot."""
        sent_at = time.monotonic()
        try:
            completions = await state.endpoint.request_completions(weights, request)
        except EndpointError as error:
            self._record_failure(state, error, sent_at)
            raise
        else:
            state.record_success()
            self._last_success_at, self._outage = time.monotonic(), None
            return completions
        finally:
            self._limiter.release_slot(state)

    def _record_failure(self, state: EndpointState, error: EndpointError, sent_at: float) -> None:
        self._outage = (self._outage[0] if self._outage else time.monotonic(), error)
        state.consecutive_error_count += 1
        # An overloaded server that is processing other requests is not down.
        if error.cause is not ErrorCause.OVERLOADED or state.in_flight_count == 1:
            state.health.record_failure(error)
        is_unavailable = error.cause in (ErrorCause.UNREACHABLE, ErrorCause.OVERLOADED)
        if is_unavailable or state.consecutive_error_count >= _BACKOFF_ERROR_COUNT:
            state.start_backoff(sent_at, error)
        if error.cause in (ErrorCause.OVERLOADED, ErrorCause.TIMEOUT):
            state.halve_limit(sent_at)

    async def _is_server_healthy(
        self, state: EndpointState, weights: Weights, request: BackendRequest, error: EndpointError
    ) -> bool:
        """Return whether the server that failed `request` completes other requests, sending a probe if necessary."""
        if state.consecutive_error_count == 0:
            return True
        is_invalid_request = error.cause is ErrorCause.INVALID_REQUEST
        if state.backoff_until > time.monotonic() and not is_invalid_request:
            return False
        probe = PROBE_REQUEST
        if is_invalid_request:  # the cause may be the role's settings, which apply to every request
            probe = replace(PROBE_REQUEST, max_tokens=request.max_tokens, extra_body=request.extra_body)
        state.in_flight_count += 1  # reuse the slot of the failed request
        try:
            await self._send_request(state, weights, probe)
        except EndpointError as probe_error:
            if is_invalid_request and probe_error.cause is ErrorCause.INVALID_REQUEST:
                message = f"{probe_error}. It rejects every request: check the role's model and settings"
                raise UserError(message) from None
            return False
        return True


async def _connect_endpoint(endpoint: Endpoint) -> EndpointError | None:
    """Fetch the endpoint's model information, retrying transient errors. Return the final error, if any."""
    for attempt in range(1, _MAX_CONNECT_ATTEMPTS + 1):
        try:
            await endpoint.fetch_model_info()
        except EndpointError as error:
            if attempt == _MAX_CONNECT_ATTEMPTS or error.cause in (ErrorCause.UNREACHABLE, ErrorCause.TIMEOUT):
                return None if endpoint.has_explicit_model and error.cause is ErrorCause.OVERLOADED else error
            await asyncio.sleep(min(error.retry_after_s or 0.3, 5))
        else:
            break
    return None

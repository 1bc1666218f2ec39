"""The `Model` of one role: a shared backend combined with the role's sampling settings and current checkpoint."""

import os
from typing import Self

from msgspec.structs import replace

from ...schemas.model_profile import ReasoningFormat
from ...schemas.protocols import Completion, CompletionRequest, FinishReason, Message
from ...schemas.settings.models import RoleSettings
from ...schemas.text import sanitize_text
from .backend import BASE_WEIGHTS, BackendRequest, Weights
from .normalization import detect_reasoning_format, normalize_completion
from .shared_backend import SharedBackend


class RoleModel:
    """Sends a role's requests to `shared_backend`. Create it with `from_backend`."""

    def __init__(self, role: str, settings: RoleSettings, shared_backend: SharedBackend) -> None:
        self._settings = settings
        self._shared_backend = shared_backend
        self._backend = shared_backend.backend
        self._weights = BASE_WEIGHTS
        self.name = self._backend.name
        self.concurrency = self._backend.concurrency
        self.profile = settings.override_profile(self._backend.describe_model(role, settings))
        self._prompt_opens_reasoning = self.profile.reasoning is ReasoningFormat.THINK_OPEN
        self._has_inline_reasoning = False  # whether the backend leaves that reasoning in the text

    @property
    def max_tokens(self) -> int:
        return self.profile.token_budget

    @classmethod
    async def from_backend(cls, role: str, settings: RoleSettings, shared_backend: SharedBackend) -> Self:
        """Load the base weights, and return a model that uses them."""
        await shared_backend.load_weights(BASE_WEIGHTS)
        return cls(role, settings, shared_backend)

    async def complete(self, request: CompletionRequest) -> list[Completion]:
        backend_request, weights = self._build_backend_request(request), self._weights
        self._shared_backend.retain_weights(weights)
        try:
            completions = await self._backend.complete(weights, backend_request)
        finally:
            self._shared_backend.release_weights(weights)
        for completion in completions:
            self._observe_reasoning_format(completion)
        completions = [
            normalize_completion(completion, self._starts_in_reasoning(request, completion), backend_request.max_tokens)
            for completion in completions
        ]
        if backend_request.n < request.n:
            duplicate = replace(completions[0], prompt_tokens=0, completion_tokens=0, abandoned_tokens=0)
            completions += [duplicate] * (request.n - backend_request.n)
        return completions

    async def switch_checkpoint(self, checkpoint: str, path: str | None) -> None:
        """Use the LoRA adapter or full model at `path`, or the base model if `path` is None.

        In-flight requests finish on their original weights, and other roles are not affected. If loading raises
        `UserError`, the role keeps its current checkpoint.
        """
        weights = BASE_WEIGHTS if path is None else Weights(checkpoint, os.path.abspath(path))
        await self._shared_backend.load_weights(weights)
        self._shared_backend.release_weights(self._weights)
        self._weights, self.name = weights, checkpoint

    def check_servers(self, grace_s: float) -> dict[str, str | None]:
        """Map each of the backend's servers to its error if it has been failing for `grace_s`, otherwise to None."""
        return self._backend.check_servers(grace_s)

    def _observe_reasoning_format(self, completion: Completion) -> None:
        """Complete `profile` from a completion. One without reasoning proves nothing, since a model may skip it."""
        observed_format = detect_reasoning_format(completion)
        if observed_format is ReasoningFormat.UNKNOWN:
            return
        self._has_inline_reasoning = observed_format is ReasoningFormat.THINK_OPEN
        if self.profile.reasoning is ReasoningFormat.UNKNOWN:
            self.profile = replace(self.profile, reasoning=observed_format)

    def _starts_in_reasoning(self, request: CompletionRequest, completion: Completion) -> bool:
        """Return whether the prompt opened a reasoning block that the backend has not removed from the text."""
        if completion.finish is FinishReason.LENGTH:
            return self.profile.reasoning is ReasoningFormat.THINK_OPEN
        if request.json_schema is not None:  # without a reasoning parser, the schema applies from the first token
            return False
        # An observed format is not enough here: one stray end tag must not turn every later answer into reasoning.
        return self._prompt_opens_reasoning and self._has_inline_reasoning

    def _build_backend_request(self, request: CompletionRequest) -> BackendRequest:
        settings = self._settings
        temperature = self.profile.temperature if request.temperature is None else request.temperature
        thinking_budget = settings.thinking_budget if request.thinking_budget is None else request.thinking_budget
        # An explicit max_tokens includes the reasoning. The default is extended so that the answer still fits.
        max_tokens = request.max_tokens or settings.max_tokens or self.max_tokens + (thinking_budget or 0)
        return BackendRequest(
            messages=tuple(Message(message.role, sanitize_text(message.content)) for message in request.messages),
            seed=request.seed,
            n=request.n if temperature else 1,  # greedy samples are identical, and vLLM rejects n > 1 for them
            temperature=temperature,
            top_p=self.profile.top_p,
            top_k=self.profile.top_k,
            max_tokens=max_tokens,
            stop=settings.stop,
            stop_token_ids=self.profile.stop_token_ids if self.profile.is_base_model else (),
            thinking_budget=thinking_budget,
            json_schema=request.json_schema,
            logprobs=request.logprobs,
            extra_body=settings.extra_body,
        )

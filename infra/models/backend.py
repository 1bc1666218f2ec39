"""The protocol that every model backend implements, and the types that it uses."""

from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from ...schemas.model_profile import ModelProfile
from ...schemas.model_spec import ModelSpec
from ...schemas.protocols import Completion, FinishReason, Message
from ...schemas.settings import RoleSettings, Settings
from ...schemas.settings.models import get_template_arguments


class BackendConfig(NamedTuple):
    """The only constructor argument of a backend."""

    spec: ModelSpec
    roles: tuple[str, ...]  # the roles that share the backend
    role_settings: RoleSettings  # with the serving settings of all these roles merged
    settings: Settings


class BackendRequest(Struct, frozen=True, kw_only=True):
    """A `CompletionRequest` with the role's sampling settings applied."""

    messages: tuple[Message, ...]
    seed: int
    n: int = 1
    temperature: float
    top_p: float = 1.0
    top_k: int | None = None  # from the model's generation config, which a server applies by itself
    max_tokens: int
    stop: tuple[str, ...] = ()
    stop_token_ids: tuple[int, ...] = ()  # sent only if they include a token that is not an end-of-sequence token
    thinking_budget: int | None = None
    json_schema: dict[str, Any] | None = None
    logprobs: bool = False
    extra_body: dict[str, Any] | None = None

    @property
    def template_arguments(self) -> dict[str, Any]:
        return get_template_arguments(self.extra_body)

    def create_failed_completions(self) -> list[Completion]:
        return [Completion(text="", finish=FinishReason.FAILED)] * self.n


class Weights(Struct, frozen=True):
    """A checkpoint. `path` is the directory of a LoRA adapter or a full model, or None for the spec's own model."""

    name: str
    path: str | None


BASE_WEIGHTS = Weights("", None)


class Backend(Protocol):
    """Runs one model for the roles that share it.

    `name`, `concurrency` and `describe_model` are used only after `load_weights` has succeeded.
    """

    @property
    def name(self) -> str:
        """The model name that is recorded in the lake."""
        ...

    @property
    def concurrency(self) -> int:
        """The number of sequences that the backend can process at once."""
        ...

    def describe_model(self, role: str, settings: RoleSettings) -> ModelProfile:
        """Return what the backend knows about its model. The caller applies the overrides in `settings`."""
        ...

    def check_servers(self, grace_s: float) -> dict[str, str | None]:
        """Map each server to its error if it has been failing for `grace_s`, and otherwise to None."""
        ...

    async def load_weights(self, weights: Weights) -> None:
        """Load `weights` unless they are loaded. On failure, raise `UserError` and keep serving the previous ones."""
        ...

    async def unload_weights(self, weights: Weights) -> None:
        """Free the resources of `weights`, which no request is using."""
        ...

    async def complete(self, weights: Weights, request: BackendRequest) -> list[Completion]:
        """Return exactly `request.n` completions. Raise `ServiceUnavailableError` after a prolonged outage."""
        ...

    async def close(self) -> None: ...

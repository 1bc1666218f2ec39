"""The settings of a role: its model, and how that model is served and sampled."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import replace

from ..errors import UserError
from ..model_profile import ModelProfile, ReasoningFormat
from ..model_spec import ModelSpec
from ..problem import describe_field
from .section import SettingsSection

_URL_WITH_SECRET = re.compile(r"://[^#]*(@|\?(?!api-version=[\w.-]+(?:[#,]|$)))")
_SERVING_FIELDS = (
    "model",
    "concurrency",
    "api_key_env",
    "timeout_s",
    "patience_s",
    "gpus",
    "tensor_parallel",
    "vllm_args",
    "vllm_program",
    "dtype",
)
_PRICE_FIELDS = ("prompt_price", "completion_price")
_MODEL_FIELDS = ("reasoning", "context_length")
_MINIMUM_VALUES = {"max_tokens": 1, "context_length": 2, "thinking_budget": 0, "concurrency": 1, "tensor_parallel": 1}

NonNegativeFloat = Annotated[float, Meta(ge=0)]
TopP = Annotated[float, Meta(gt=0, le=1)]


def get_template_arguments(extra_body: dict[str, Any] | None) -> dict[str, Any]:
    """Return the chat template's extra variables, such as `enable_thinking`, for servers and local models alike."""
    return (extra_body or {}).get("chat_template_kwargs") or {}


class RoleSettings(SettingsSection, frozen=True, kw_only=True):
    model: Annotated[str | None, describe_field("A server's URL, vllm:NAME, or a transformers name or directory")] = (
        None
    )
    temperature: Annotated[
        NonNegativeFloat | None, describe_field("Sampling temperature; by default the model's own, or 0.7")
    ] = None
    top_p: Annotated[TopP | None, describe_field("Nucleus sampling; by default the model's own, or 0.95")] = None
    max_tokens: Annotated[int | None, describe_field("Tokens per completion; by default derived from the model")] = None
    reasoning: Annotated[
        ReasoningFormat | None, describe_field("none, think, think_open, harmony or other; by default detected")
    ] = None
    context_length: Annotated[int | None, describe_field("Tokens in the model's context; by default detected")] = None
    stop: Annotated[tuple[str, ...], describe_field("Strings that end a completion, besides the stop tokens")] = ()
    thinking_budget: Annotated[int | None, describe_field("Reasoning tokens per completion")] = None
    concurrency: Annotated[int | None, describe_field("In-flight requests per server; default set by the backend")] = (
        None
    )
    prompt_price: Annotated[NonNegativeFloat | None, describe_field("Price per million prompt tokens")] = None
    completion_price: Annotated[NonNegativeFloat | None, describe_field("Price per million completion tokens")] = None
    api_key_env: Annotated[str | None, describe_field("The environment variable with the server's API key")] = None
    extra_body: Annotated[dict[str, Any] | None, describe_field("Extra fields for each request to a server")] = None
    timeout_s: Annotated[float, describe_field("Seconds without output before a request or worker times out", gt=0)] = (
        900.0
    )
    patience_s: Annotated[float, describe_field("Longest outage in seconds before the run stops", gt=0)] = 600.0
    gpus: Annotated[tuple[int, ...], describe_field("GPUs for vllm: or transformers; empty for the first")] = ()
    tensor_parallel: Annotated[
        int | None, describe_field("GPUs per replica of a vllm: model; by default all of gpus")
    ] = None
    vllm_args: Annotated[tuple[str, ...], describe_field("Extra arguments for vllm serve")] = ()
    vllm_program: Annotated[str | None, describe_field("An existing vllm executable; by default one is installed")] = (
        None
    )
    dtype: Annotated[
        Literal["auto", "bfloat16", "float16", "float32"], describe_field("The data type of a transformers model")
    ] = "auto"

    def __post_init__(self) -> None:
        # Settings are stored and displayed, so reject secrets here, without including them in the message.
        if _URL_WITH_SECRET.search(self.model or ""):
            raise UserError(
                "a model's URL must not contain a user, a password or a query other than api-version: "
                "put the key in an environment variable, and set the role's api_key_env to that variable's name"
            )
        if self.api_key_env is not None and not self.api_key_env.isidentifier():
            raise UserError("api_key_env takes the name of an environment variable, not the key itself")
        if self.model is not None and not self.model.strip():
            raise UserError("the model is empty: give a server's URL, vllm:NAME, or a transformers name or directory")
        if "" in self.stop:
            raise UserError("a role's stop must not contain an empty string")
        if not isinstance((self.extra_body or {}).get("top_k", 0), int):
            raise UserError("extra_body.top_k must be an integer")
        if not isinstance(self.template_arguments, dict):
            raise UserError("extra_body.chat_template_kwargs must be a table, such as { enable_thinking = false }")
        for name, minimum in _MINIMUM_VALUES.items():
            if (value := getattr(self, name)) is not None and value < minimum:
                raise UserError(f"a role's {name} must be at least {minimum}, not {value}")

    @property
    def spec(self) -> ModelSpec | None:
        return None if self.model is None else ModelSpec.from_text(self.model)

    @property
    def template_arguments(self) -> dict[str, Any]:
        return get_template_arguments(self.extra_body)

    def override_profile(self, profile: ModelProfile) -> ModelProfile:
        """Return `profile` with each value that this role sets."""
        values = {name: getattr(self, name) for name in (*_MODEL_FIELDS, "max_tokens", "temperature", "top_p")}
        values["top_k"] = (self.extra_body or {}).get("top_k")
        return replace(profile, **{name: value for name, value in values.items() if value is not None})

    def inherit_model(self, other: "RoleSettings") -> "RoleSettings":
        """Return a copy with the model, serving settings and prices of `other`. Sampling settings are unchanged."""
        unset_fields = [name for name in _MODEL_FIELDS if getattr(self, name) is None]
        names = (*_SERVING_FIELDS, *_PRICE_FIELDS, *unset_fields)
        return replace(self, **{name: getattr(other, name) for name in names})

    def merge_serving_settings(self, other: "RoleSettings") -> "RoleSettings":
        """Return a copy in which each serving setting that has its default value is taken from `other`."""
        unset_fields = [name for name in _SERVING_FIELDS if getattr(self, name) == getattr(RoleSettings(), name)]
        return replace(self, **{name: getattr(other, name) for name in unset_fields})

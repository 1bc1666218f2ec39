"""The values that pass between a training job and the trainers in the model runtime."""

from typing import Any

from msgspec import Struct

from ..schemas.model_profile import ModelProfile
from ..schemas.protocols import Message

type Prompt = tuple[Message, ...]


class ProfiledModel(Struct, frozen=True):
    """A model's weights, with the description under which its role serves them."""

    weights: str  # a model name, or the directory of a full checkpoint or a LoRA adapter
    profile: ModelProfile
    template_arguments: dict[str, Any]


class Example(Struct, frozen=True):
    prompt: Prompt
    completion: str
    reasoning: str = ""


class RolloutRequest(Struct, frozen=True):
    """A request for one GRPO completion."""

    prompt_ids: list[int]
    max_tokens: int
    stop_token_ids: list[int]
    seed: int


class SampledTokens(Struct, frozen=True):
    """The reply to a `RolloutRequest`."""

    token_ids: list[int]
    log_probabilities: list[float | None]  # of each token, as the server computed it

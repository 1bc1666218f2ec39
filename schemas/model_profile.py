"""The description of a model that serving, grading, training and exports share."""

from enum import StrEnum

from msgspec import Struct

DEFAULT_TEMPERATURE = 0.7
DEFAULT_TOP_P = 0.95

_REASONING_MAX_TOKENS = 32_768
_NON_REASONING_MAX_TOKENS = 16_384
_RESERVED_PROMPT_TOKENS = 1024


class ReasoningFormat(StrEnum):
    UNKNOWN = "unknown"  # neither the model's files nor its replies have shown a format
    NONE = "none"
    THINK = "think"  # the model writes `<think>`, its reasoning and `</think>`, as Qwen3 does
    THINK_OPEN = "think_open"  # the prompt ends in `<think>`, so the model writes only `</think>`, as R1-Distill does
    HARMONY = "harmony"  # an analysis channel precedes the final channel, as in gpt-oss
    OTHER = "other"  # the server returns the reasoning in a separate field or hides it, or the tags are different


class ModelProfile(Struct, frozen=True, kw_only=True):
    """What is known about a model. The defaults describe a model about which nothing is known."""

    reasoning: ReasoningFormat = ReasoningFormat.UNKNOWN
    context_length: int | None = None
    max_tokens: int | None = None  # set by the role or by a slow backend; `token_budget` is the effective limit
    # The token with which a trained completion must end. For a base model whose template ends a turn with a token
    # that the model has never produced, this is its own end-of-sequence token.
    end_token: str | None = None
    stop_tokens: tuple[str, ...] = ()  # the end-of-sequence tokens and the template's end-of-turn token
    stop_token_ids: tuple[int, ...] = ()
    is_base_model: bool = False  # the template's end-of-turn token is not an end-of-sequence token
    temperature: float = DEFAULT_TEMPERATURE
    top_p: float = DEFAULT_TOP_P
    top_k: int | None = None

    @property
    def is_reasoning_model(self) -> bool:
        """Whether the model is known to reason before it answers."""
        return self.reasoning not in (ReasoningFormat.UNKNOWN, ReasoningFormat.NONE)

    @property
    def token_budget(self) -> int:
        """The token limit of one completion, reasoning included. A model that may reason gets a reasoning budget."""
        if self.max_tokens is not None:
            return self.max_tokens
        budget = _NON_REASONING_MAX_TOKENS if self.reasoning is ReasoningFormat.NONE else _REASONING_MAX_TOKENS
        if self.context_length is None:
            return budget
        return min(budget, self.context_length - min(_RESERVED_PROMPT_TOKENS, self.context_length // 2))

"""Builds request bodies for the OpenAI chat completions API."""

import sys
from typing import Any, NamedTuple

from ..backend import BackendRequest

_MIN_BYTES_PER_TOKEN = 3  # typical prompts have about 4
_TEMPLATE_TOKENS = 128  # for the chat template and its default system prompt


class RequestOptions(NamedTuple):
    """The restrictions that one server places on requests."""

    omitted_fields: frozenset[str] = frozenset()
    max_tokens: int = sys.maxsize
    context_length: int | None = None  # limits the prompt and `max_tokens` together

    def limit_max_tokens(self, request: BackendRequest) -> int:
        """Return the `max_tokens` to send for `request`."""
        max_tokens = min(request.max_tokens, self.max_tokens)
        if self.context_length is None:
            return max_tokens
        prompt_bytes = sum(len(message.content.encode()) for message in request.messages)
        free_tokens = self.context_length - prompt_bytes // _MIN_BYTES_PER_TOKEN - _TEMPLATE_TOKENS
        # The estimate is high, so the server decides whether a prompt near the context length fits.
        return min(max_tokens, max(free_tokens, self.context_length // 8, 1))


def build_request_body(
    request: BackendRequest, model: str, options: RequestOptions, stream_fields: dict[str, Any]
) -> dict[str, Any]:
    """Return the JSON body. It includes every sampling setting, because a server's defaults vary with the model."""
    max_tokens_field = "max_completion_tokens" if "max_tokens" in options.omitted_fields else "max_tokens"
    body: dict[str, Any] = {
        "model": model,
        "messages": request.messages,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "seed": request.seed,
        max_tokens_field: options.limit_max_tokens(request),
    }
    if request.n > 1:
        body["n"] = request.n
    if request.logprobs:
        body["logprobs"] = True
    if request.stop:
        body["stop"] = request.stop
    if request.stop_token_ids:
        body["stop_token_ids"] = request.stop_token_ids
    if request.thinking_budget is not None:
        body["thinking_token_budget"] = request.thinking_budget
    if request.json_schema is not None:
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": request.json_schema},
        }
    if "stream" not in options.omitted_fields:
        body |= stream_fields
    for name in options.omitted_fields:
        body.pop(name, None)
    return body | request.extra_body if request.extra_body else body

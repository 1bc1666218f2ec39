"""Interprets a server's rejection of a request, and derives request options that the server may accept."""

import re
from typing import Any, NamedTuple

from .chat_requests import RequestOptions

# Fields that a request can omit, ordered by how often servers reject them.
_OPTIONAL_FIELDS = (
    "stream_interval",
    "stop_token_ids",
    "thinking_token_budget",
    "stream_options",
    "response_format",
    "logprobs",
    "n",
    "seed",
    "stream",
    "stop",
    "top_p",
    "temperature",
)
_MIN_NEGOTIATED_TOKENS = 256
_MIN_STATED_LIMIT = 1000  # a smaller number in a message is more likely a status code or a prompt's length
_MAX_NAMED_FIELDS = 2  # a message that names more of them is echoing the request

_FILTER_ERROR = re.compile(r"content[ _](filter|policy|management)|moderation|was flagged|exists risk", re.I)
_CONTEXT_ERROR = re.compile(
    r"context[ _](length|size|window|limit)|maximum model length|(prompt|input) is too long|max_new_tokens` must be",
    re.I,
)
_CONTEXT_LENGTH = re.compile(r"(?:context length (?:is|of)|max_new_tokens` must be <=|\d \+ \d+ >) (\d+)")
_MAX_TOKENS_ERROR = re.compile(
    r"max_(completion_)?tokens.{0,80}(too large|at most|less than|greater than|range|exceed|<=|maximum allowed)"
    r"|request too large.{0,200}tokens per min",  # the rate limit counts max_tokens, so waiting would not help
    re.I,
)
_OUTPUT_LIMIT_ERROR = re.compile("could not finish the message because max_tokens", re.I)
# llama.cpp's server rejects an unsupported field with status 500.
_UNSUPPORTED_FIELD_ERROR = re.compile("unsupported|not supported|only one completion choice", re.I)
_INTEGER = re.compile(r"(?<![\w.-])\d{1,9}(?![\w-])")


class Fallback(NamedTuple):
    """The options for the next attempt, and what they reveal about all requests if that attempt succeeds."""

    options: RequestOptions
    named_field: str | None = None  # the error names it
    guessed_field: str | None = None
    max_tokens: int | None = None  # a limit that does not depend on the prompt


def is_output_limit_error(status: int, error_text: str) -> bool:
    """Return whether the model spent `max_tokens` on reasoning, which OpenAI reports as an invalid request."""
    return status == 400 and _OUTPUT_LIMIT_ERROR.search(error_text) is not None


def is_filter_error(status: int, error_text: str) -> bool:
    """Return whether a content filter rejected the prompt."""
    return status in (400, 403, 422, 500) and _FILTER_ERROR.search(error_text) is not None


def is_length_error(status: int, error_text: str) -> bool:
    """Return whether the prompt, or the prompt and `max_tokens` together, exceed what the server accepts."""
    return status == 413 or (status in (400, 422, 500) and _CONTEXT_ERROR.search(error_text) is not None)


def find_fallback(status: int, error_text: str, body: dict[str, Any], options: RequestOptions) -> Fallback | None:
    """Return the next variant of the rejected `body`, or None if no variant can succeed."""
    max_tokens = body.get("max_tokens") or body.get("max_completion_tokens") or 0
    if status in (400, 422, 500) and _CONTEXT_ERROR.search(error_text):
        return _fit_context(error_text, max_tokens, options)
    if status in (400, 413, 422, 429) and _MAX_TOKENS_ERROR.search(error_text):
        return _lower_max_tokens(status, error_text, max_tokens, options)
    if status in (400, 403, 422) or (status in (500, 501) and _UNSUPPORTED_FIELD_ERROR.search(error_text)):
        return _omit_field(status, error_text, body, options)
    return None


def _fit_context(error_text: str, max_tokens: int, options: RequestOptions) -> Fallback | None:
    match = _CONTEXT_LENGTH.search(error_text)
    context_length = int(match[1]) if match else options.context_length
    if context_length and max_tokens >= context_length:
        fallback_options = options._replace(context_length=context_length, max_tokens=context_length - 1)
        return Fallback(fallback_options) if fallback_options != options else None
    # The prompt is longer than its estimate, so double the tokens that are reserved for it.
    reserved_tokens = max(2 * (context_length - max_tokens), _MIN_NEGOTIATED_TOKENS) if context_length else 0
    new_max_tokens = context_length - reserved_tokens if context_length else max_tokens // 2
    new_max_tokens = max(new_max_tokens, max_tokens // 2)
    if not _MIN_NEGOTIATED_TOKENS <= new_max_tokens < options.max_tokens:
        return None
    return Fallback(options._replace(context_length=context_length, max_tokens=new_max_tokens))


def _lower_max_tokens(status: int, error_text: str, max_tokens: int, options: RequestOptions) -> Fallback | None:
    numbers = map(int, _INTEGER.findall(error_text) if status in (400, 422) else ())
    limit = max((number for number in numbers if _MIN_STATED_LIMIT <= number < max_tokens), default=max_tokens // 2)
    if not _MIN_NEGOTIATED_TOKENS <= limit < options.max_tokens:  # the latter if `extra_body` sets the field
        return None
    return Fallback(options._replace(max_tokens=limit), max_tokens=limit)


def _omit_field(status: int, error_text: str, body: dict[str, Any], options: RequestOptions) -> Fallback | None:
    sent_fields = [name for name in _OPTIONAL_FIELDS if name in body and name not in options.omitted_fields]
    named_fields = [name for name in sent_fields if re.search(rf"(?<![\w\\]){name}\b", error_text, re.I)]
    if "max_completion_tokens" in error_text and "max_tokens" not in options.omitted_fields:
        named_fields = ["max_tokens"]
    is_named = 0 < len(named_fields) <= _MAX_NAMED_FIELDS
    if not is_named and (status == 403 or not sent_fields):
        return None
    field = named_fields[0] if is_named else sent_fields[0]
    options = options._replace(omitted_fields=options.omitted_fields | {field})
    return Fallback(options, named_field=field) if is_named else Fallback(options, guessed_field=field)

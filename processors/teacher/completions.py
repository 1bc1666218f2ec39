"""Deterministic completion requests, and retries for replies that cannot be parsed."""

from collections.abc import Callable

from ...schemas.protocols import CompletionRequest, Message, Model
from ...schemas.text import derive_random_seed
from .reply_parsing import get_finished_text


def build_completion_request(
    model: Model, messages: tuple[Message, ...], *salt: object, n: int = 1
) -> CompletionRequest:
    """Return a request whose seed derives from `messages`, `salt` and `model.name`.

    Cached completions are looked up by seed, so the name prevents cache hits between different models.
    """
    seed = derive_random_seed(model.name, *(message.content for message in messages), *salt)
    return CompletionRequest(messages=messages, n=n, seed=seed)


async def request_parsed_reply[T](
    model: Model | None, messages: tuple[Message, ...], parse_reply: Callable[[str], T | None], max_attempts: int
) -> T | None:
    """Return the first result of `parse_reply` that is not None, or None after `max_attempts` or with no `model`."""
    if model is None:
        return None
    for attempt in range(max_attempts):
        (completion,) = await model.complete(build_completion_request(model, messages, attempt))
        if (result := parse_reply(get_finished_text(completion))) is not None:
            return result
    return None

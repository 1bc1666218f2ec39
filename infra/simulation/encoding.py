"""Encodes simulated chat completions as vLLM does, as one JSON body or as server-sent events. A word is a token."""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from random import Random
from typing import Any

type JsonObject = dict[str, Any]

_TOKEN = re.compile(r"\s*\S+(?:\s+$)?|\s+")
_ENTRY_COUNT = 4096
_ENTRY_TOKENS = (" the", " we", " so", " x", " =", "2", ",", " then", " check", " number")
_EVENT_HEAD = (
    b'data: {"id":"chatcmpl-0123456789abcdef0123456789abcdef","object":"chat.completion.chunk",'
    b'"created":1790000000,"model":"simulated",'
)


def count_tokens(text: object) -> int:
    return len(text.split()) if isinstance(text, str) else 0


def truncate_text(text: str, token_count: int) -> str:
    """Return the first `token_count` tokens of `text`."""
    words = text.split(maxsplit=token_count)
    return text[: len(text) - len(words[-1])].rstrip() if len(words) > token_count else text


def encode_response(
    choices: list[JsonObject], token_counts: list[int], usage: JsonObject, logprobs: bool
) -> list[bytes | memoryview]:
    """Return the parts of the body. Log-probabilities are views of one buffer, since they can total many megabytes."""
    entries, offsets = _build_logprob_entries()
    parts: list[bytes | memoryview] = [b'{"object":"chat.completion","choices":[']
    for index, (choice, token_count) in enumerate(zip(choices, token_counts, strict=True)):
        parts += [b"," if index else b"", _encode_json(choice)[:-1]]
        if logprobs and "logprobs" not in choice:
            cycle_count, remainder = divmod(token_count, _ENTRY_COUNT)
            views = [
                memoryview(entries)[: offsets[count]] for count in [_ENTRY_COUNT] * cycle_count + [remainder] if count
            ]
            parts += [b',"logprobs":{"content":[', *views[:-1], views[-1][:-1] if views else b"", b"]}"]
        parts.append(b"}")
    return [*parts, b'],"usage":', _encode_json(usage), b"}"]


def encode_choice_events(index: int, choice: JsonObject, interval: int, logprobs: bool) -> Iterator[bytes]:
    """Yield an event for every `interval` tokens of `choice`, and then one with its finish reason."""
    template = _EVENT_HEAD + b'"choices":[{"index":%d,"delta":{"%b":%b},"logprobs":%b,"finish_reason":%b}]}\n\n'
    for field in ("reasoning", "reasoning_content", "content"):
        value = choice["message"].get(field)
        tokens = _TOKEN.findall(value) if isinstance(value, str) else []
        if value is not None and not tokens:
            yield template % (index, field.encode(), _encode_json(value), b"null", b"null")
        for start in range(0, len(tokens), interval):
            event_tokens = tokens[start : start + interval]
            entries = _encode_logprobs(start, len(event_tokens)) if logprobs else b"null"
            yield template % (index, field.encode(), json.dumps("".join(event_tokens)).encode(), entries, b"null")
    yield template % (index, b"role", b'"assistant"', b"null", _encode_json(choice.get("finish_reason")))


def encode_final_events(usage: JsonObject | None) -> bytes:
    usage_event = b'%b"choices":[],"usage":%b}\n\n' % (_EVENT_HEAD, _encode_json(usage)) if usage else b""
    return usage_event + b"data: [DONE]\n\n"


def _encode_logprobs(start: int, token_count: int) -> bytes:
    """Return `token_count` consecutive entries of a precomputed cycle, which costs far less than encoding each."""
    entries, offsets = _build_logprob_entries()
    start, (cycle_count, remainder) = start % _ENTRY_COUNT, divmod(token_count, _ENTRY_COUNT)
    cycle = entries[offsets[start] : offsets[start + _ENTRY_COUNT]] if cycle_count else b""
    content = cycle * cycle_count + entries[offsets[start] : offsets[start + remainder]]
    return b'{"content":[%b]}' % memoryview(content)[:-1]


@cache
def _build_logprob_entries() -> tuple[bytes, list[int]]:
    """Return two cycles of entries, each followed by a comma, and the offset of each. The mean is about -0.25."""
    rng = Random(0)
    entries = 2 * [
        _encode_json({"token": token, "logprob": -rng.expovariate(4), "bytes": [*token.encode()], "top_logprobs": []})
        + b","
        for token in rng.choices(_ENTRY_TOKENS, k=_ENTRY_COUNT)
    ]
    return b"".join(entries), [0, *accumulate(map(len, entries))]


def _encode_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()

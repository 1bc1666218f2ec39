"""Parses responses of the OpenAI chat completions API, either one JSON object or server-sent events."""

import json
import math
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Struct

from ....schemas.protocols import Completion, FinishReason
from ..backend import BackendRequest
from .logprobs import LogprobSampler, TokenLogprob

_CHARS_PER_TOKEN = 4
_FINISH_REASONS = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence", None), FinishReason.STOP),
    **dict.fromkeys(("length", "model_length", "max_tokens"), FinishReason.LENGTH),
}
_TRANSIENT_FINISH_REASONS = ("error", "insufficient_system_resource")
_EVENT_PREFIX = b"data:"


class _ContentPart(Struct):
    type: str = "text"
    text: str = ""


class _Message(Struct, gc=False):
    content: str | list[_ContentPart] | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Logprobs(Struct, gc=False):
    content: list[TokenLogprob] | None = None


class _Choice(Struct, gc=False):
    index: int | None = None
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None


class _Timings(Struct):
    """llama.cpp's statistics for the first choice."""

    predicted_n: int | None = None


class _Event(Struct, gc=False):
    """A whole response, or one event of a stream."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    timings: _Timings | None = None
    error: Any = None


_decode_events = msgspec.json.Decoder(list[_Event]).decode


@dataclass(slots=True)
class _PartialChoice:
    # UTF-8, since a list of one string per token would take 15 times the memory.
    text: bytearray = field(default_factory=bytearray)
    reasoning: bytearray = field(default_factory=bytearray)
    has_content: bool = False
    finish_reason: str | None = None
    logprob_sum: float = 0.0
    logprob_weight: float = 0.0

    def add_delta(self, choice: _Choice) -> None:
        if message := choice.delta or choice.message:
            if (content := message.content) is not None:
                if not isinstance(content, str):
                    content = "".join(part.text for part in content if part.type == "text")
                self.text += content.encode(errors="surrogatepass")
                self.has_content = True
            if reasoning := message.reasoning or message.reasoning_content:
                self.reasoning += reasoning.encode(errors="surrogatepass")
        self.finish_reason = choice.finish_reason or self.finish_reason
        if choice.logprobs:
            for entry in choice.logprobs.content or ():
                if entry.logprob is not None:
                    self.logprob_sum += entry.logprob * entry.weight
                    self.logprob_weight += entry.weight

    def build_completion(self, token_count: int) -> Completion:
        finish = _FINISH_REASONS.get(self.finish_reason, FinishReason.FAILED)
        is_null = finish is FinishReason.STOP and not (self.has_content or self.reasoning)
        logprob = self.logprob_sum / self.logprob_weight if self.logprob_weight else math.nan
        return Completion(
            text=self.text.decode(errors="surrogatepass"),
            reasoning=self.reasoning.decode(errors="surrogatepass"),
            finish=FinishReason.FAILED if is_null else finish,
            completion_tokens=token_count,
            logprob=logprob if math.isfinite(logprob) else None,
        )


class ResponseParser:
    """Accumulates the response to `request` as its bytes arrive. Its methods raise `ValueError` for invalid data."""

    def __init__(self, request: BackendRequest) -> None:
        self.is_stream = False  # set from the content type, before the first chunk
        self.error: Any = None  # an error object, which a server can send after status 200
        self._request = request
        self._sampler = LogprobSampler() if request.logprobs else None
        self._buffer = bytearray()
        self._choices: dict[int, _PartialChoice] = {}
        self._usage, self._timings = _Usage(), _Timings()
        self._is_done = False

    @property
    def buffered_bytes(self) -> int:
        return len(self._buffer) + sum(len(choice.text) + len(choice.reasoning) for choice in self._choices.values())

    def add_chunk(self, chunk: bytes) -> bool:
        """Consume `chunk`, and return whether it has data, as opposed to only keep-alive comments or whitespace."""
        self.is_stream |= not self._buffer and chunk.startswith(_EVENT_PREFIX)  # whatever the content type
        self._buffer += self._sampler.reduce_chunk(chunk) if self._sampler else chunk
        if not self.is_stream:
            return not chunk.isspace()
        if b"\n" not in chunk:
            return self._buffer.startswith(_EVENT_PREFIX)
        *lines, self._buffer = self._buffer.split(b"\n")
        payloads = [line[len(_EVENT_PREFIX) :] for line in lines if line.startswith(_EVENT_PREFIX)]
        events = [payload for payload in payloads if b"{" in payload]
        if len(events) < len(payloads):
            self._is_done |= any(payload.strip() == b"[DONE]" for payload in payloads)
        self._add_events(b"[%b]" % b",".join(events))
        return bool(events)

    def finish_body(self) -> None:
        if self.is_stream:
            self.add_chunk(b"\n")
        else:
            self._add_events(b"[%b]" % self._buffer)
            self._buffer, self._is_done = bytearray(), True

    def count_tokens(self) -> tuple[int, int]:
        """Return the prompt tokens and the completion tokens received so far. Estimate what the server omitted."""
        usage, byte_counts = self._usage, self._list_byte_counts()
        prompt_chars = sum(len(message.content) for message in self._request.messages)
        prompt_tokens = usage.prompt_tokens or prompt_chars // _CHARS_PER_TOKEN
        # Gemini bills its hidden reasoning, and reports it only in the total.
        unreported_total = (usage.total_tokens or 0) - usage.prompt_tokens if usage.prompt_tokens else 0
        completion_tokens = max(usage.completion_tokens or 0, unreported_total)
        if not completion_tokens:
            return prompt_tokens, sum(byte_counts) // _CHARS_PER_TOKEN
        if self._timings.predicted_n == completion_tokens and byte_counts:  # llama.cpp counts only the first choice
            tokens_per_byte = completion_tokens / byte_counts[0] if byte_counts[0] else 1 / _CHARS_PER_TOKEN
            completion_tokens += round(sum(byte_counts[1:]) * tokens_per_byte)
        return prompt_tokens, completion_tokens

    def build_completions(self) -> list[Completion]:
        """Return between 1 and `request.n` completions, without those that the server failed to finish."""
        choices = [choice for _, choice in sorted(self._choices.items())]
        if not self._is_done and not all(choice.finish_reason for choice in choices):
            raise ValueError("the stream ended before the completion did")
        prompt_tokens, total_tokens = self.count_tokens()
        token_counts = _distribute_tokens(total_tokens, self._list_byte_counts()) if choices else []
        completions = [
            choice.build_completion(token_count)
            for choice, token_count in zip(choices, token_counts, strict=True)
            if choice.finish_reason not in _TRANSIENT_FINISH_REASONS
        ]
        if not completions:
            raise ValueError(f"finish_reason is {choices[0].finish_reason}" if choices else "it contains no choices")
        abandoned_tokens = total_tokens - sum(completion.completion_tokens for completion in completions)
        completions[0] = msgspec.structs.replace(
            completions[0], prompt_tokens=prompt_tokens, abandoned_tokens=abandoned_tokens
        )
        return completions

    def _add_events(self, json_array: bytes) -> None:
        try:
            events = _decode_events(json_array)
        except (msgspec.DecodeError, UnicodeDecodeError):
            # Text that was truncated inside a character has a lone surrogate or invalid UTF-8, which msgspec rejects.
            events = msgspec.convert(json.loads(json_array.decode(errors="replace")), list[_Event])
        for event in events:
            self._usage, self._timings = event.usage or self._usage, event.timings or self._timings
            self.error = event.error or self.error
            for position, choice in enumerate(event.choices or ()):
                if not self.is_stream and choice.message is None and choice.finish_reason is None:
                    raise ValueError("a choice has no message")
                index = choice.index if self.is_stream and choice.index is not None else position
                if 0 <= index < self._request.n:
                    if index not in self._choices:
                        self._choices[index] = _PartialChoice()
                    self._choices[index].add_delta(choice)

    def _list_byte_counts(self) -> list[int]:
        return [len(choice.text) + len(choice.reasoning) for _, choice in sorted(self._choices.items())]


def parse_completions(body: bytes, request: BackendRequest) -> list[Completion]:
    """Return the completions in a whole JSON response. Raise `ValueError` if `body` is not a chat completion."""
    parser = ResponseParser(request)
    parser.add_chunk(body)
    parser.finish_body()
    return parser.build_completions()


def _distribute_tokens(total_tokens: int, byte_counts: list[int]) -> list[int]:
    """Divide `total_tokens` among the choices in proportion to `byte_counts`, since servers report only the total."""
    total_bytes = sum(byte_counts) or 1
    token_counts = [total_tokens * byte_count // total_bytes for byte_count in byte_counts]
    token_counts[0] += total_tokens - sum(token_counts)
    return token_counts

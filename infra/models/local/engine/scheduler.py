"""Continuous batching: a sequence leaves the batch when it finishes, and a waiting one replaces it immediately."""

from collections import deque
from dataclasses import dataclass, field
from random import Random

import torch

from .....schemas.protocols import Completion, FinishReason
from .....schemas.reasoning import THINK_START_TAG
from .....schemas.text import derive_random_seed
from ...backend import BackendRequest
from ..messages import RequestCompleted
from .chat_format import ChatFormat
from .decoding import Decoder, PrefillRequest
from .kv_cache import BLOCK_SIZE
from .sampling import SamplingState, sample_tokens

_MAX_PREFILL_TOKENS = 1024  # per step, so that new prompts do not stall the running sequences
_PADDING_TOKENS = 2 * BLOCK_SIZE  # the last block of a sequence and the last block of its prompt are partly empty


@dataclass(eq=False)
class _SequenceGroup:
    """A request and the state of its `request.n` sequences."""

    id: int
    request: BackendRequest
    prompt: list[int]
    max_tokens: int
    started_count: int = 0
    completions: dict[int, Completion] = field(default_factory=dict)

    @property
    def reserved_tokens(self) -> int:
        """The maximum cache capacity that one of its sequences can use."""
        return len(self.prompt) + self.max_tokens + _PADDING_TOKENS


@dataclass(eq=False)
class _Sequence:
    group: _SequenceGroup
    index: int
    sampling_state: SamplingState
    is_thinking: bool
    tokens: list[int] = field(default_factory=list)
    total_logprob: float = 0.0


class Scheduler:
    """Queues requests, and runs up to `max_sequences` of their sequences at once, within the decoder's capacity."""

    def __init__(self, chat_format: ChatFormat, decoder: Decoder, max_sequences: int) -> None:
        self._chat_format = chat_format
        self._decoder = decoder
        self._max_sequences = max_sequences
        self._waiting: deque[_SequenceGroup] = deque()
        self._running: dict[_Sequence, int] = {}  # maps each sequence to its next input token
        self._completed: list[RequestCompleted] = []

    @property
    def is_idle(self) -> bool:
        return not (self._waiting or self._running or self._completed)

    def submit_request(self, request_id: int, request: BackendRequest) -> None:
        prompt = self._chat_format.encode_messages(request.messages, request.template_arguments)
        max_length = min(self._chat_format.context_length, self._decoder.capacity - _PADDING_TOKENS)
        max_tokens = min(request.max_tokens, max_length - len(prompt))
        if len(prompt) < 2 or max_tokens < 1:
            self._completed.append(RequestCompleted(request_id, request.create_failed_completions()))
        else:
            self._waiting.append(_SequenceGroup(request_id, request, prompt, max_tokens))

    def cancel_request(self, request_id: int) -> None:
        self._waiting = deque(group for group in self._waiting if group.id != request_id)
        for sequence in [sequence for sequence in self._running if sequence.group.id == request_id]:
            self._remove_sequence(sequence)

    def run_step(self) -> list[RequestCompleted]:
        """Generate one token for each running sequence, start waiting ones that fit, and return completed requests."""
        prefills, new_sequences = self._schedule_prefills()
        if self._running or prefills:
            sequences = list(self._running)
            with torch.inference_mode():
                logits = self._decoder.run_step(self._running, prefills)
                samples = (
                    sample_tokens(logits, [sequence.sampling_state for sequence in sequences]) if sequences else []
                )
            for sequence, (token, logprob) in zip(sequences, samples, strict=True):
                self._append_token(sequence, token, logprob)
        self._running.update((sequence, sequence.group.prompt[-1]) for sequence in new_sequences)
        completed_requests, self._completed = self._completed, []
        return completed_requests

    def _schedule_prefills(self) -> tuple[list[PrefillRequest], list[_Sequence]]:
        prefills: list[PrefillRequest] = []
        new_sequences: list[_Sequence] = []
        free_tokens = self._decoder.capacity - sum(sequence.group.reserved_tokens for sequence in self._running)
        while self._waiting and sum(len(prefill.tokens) for prefill in prefills) < _MAX_PREFILL_TOKENS:
            group = self._waiting[0]
            free_slots = self._max_sequences - len(self._running) - len(new_sequences)
            sequence_count = min(
                free_slots, free_tokens // group.reserved_tokens, group.request.n - group.started_count
            )
            if sequence_count < 1:
                break
            sequences = [self._create_sequence(group, group.started_count + offset) for offset in range(sequence_count)]
            # The prompt's last token is the input of each sequence's first step, so a prefill needs no logits.
            prefills.append(PrefillRequest(group.prompt[:-1], sequences))
            new_sequences += sequences
            free_tokens -= sequence_count * group.reserved_tokens
            group.started_count += sequence_count
            if group.started_count == group.request.n:
                self._waiting.popleft()
        return prefills, new_sequences

    def _create_sequence(self, group: _SequenceGroup, index: int) -> _Sequence:
        request, last_tokens, chat_format = group.request, group.prompt[-3:], self._chat_format
        rng = Random(derive_random_seed(request.seed, index))
        is_thinking = chat_format.think_start_token in last_tokens and chat_format.think_end_token not in last_tokens
        sampling_state = SamplingState(request.temperature, request.top_p, rng, request.logprobs, request.top_k)
        return _Sequence(group, index, sampling_state, is_thinking)

    def _append_token(self, sequence: _Sequence, token: int, logprob: float) -> None:
        chat_format, group = self._chat_format, sequence.group
        thinking_budget = group.request.thinking_budget
        is_budget_exhausted = thinking_budget is not None and len(sequence.tokens) >= thinking_budget
        if sequence.is_thinking and chat_format.think_end_token and is_budget_exhausted:
            token = chat_format.think_end_token
        if token in (chat_format.think_start_token, chat_format.think_end_token):
            sequence.is_thinking = token == chat_format.think_start_token
        sequence.tokens.append(token)
        sequence.total_logprob += logprob
        self._running[sequence] = token
        if token in chat_format.stop_tokens or self._has_stop_string(sequence):
            self._finish_sequence(sequence, FinishReason.STOP)
        elif len(sequence.tokens) >= group.max_tokens:
            self._finish_sequence(sequence, FinishReason.LENGTH)

    def _has_stop_string(self, sequence: _Sequence) -> bool:
        if not (stop_strings := sequence.group.request.stop):
            return False
        max_token_count = max(len(stop.encode()) for stop in stop_strings)  # a token has at least one byte
        text = self._chat_format.decode_tokens(sequence.tokens[-max_token_count:])
        return any(stop in text for stop in stop_strings)

    def _finish_sequence(self, sequence: _Sequence, finish_reason: FinishReason) -> None:
        self._remove_sequence(sequence)
        group, text = sequence.group, self._chat_format.decode_tokens(sequence.tokens)
        for stop in group.request.stop:
            text = text.partition(stop)[0]
        group.completions[sequence.index] = Completion(
            text="" if sequence.is_thinking else text,
            reasoning=text.removeprefix(THINK_START_TAG).strip() if sequence.is_thinking else "",
            finish=finish_reason,
            prompt_tokens=0 if sequence.index else len(group.prompt),
            completion_tokens=len(sequence.tokens),
            logprob=sequence.total_logprob / len(sequence.tokens) if group.request.logprobs else None,
        )
        if len(group.completions) == group.request.n:
            completions = [group.completions[index] for index in range(group.request.n)]
            self._completed.append(RequestCompleted(group.id, completions))

    def _remove_sequence(self, sequence: _Sequence) -> None:
        del self._running[sequence]
        self._decoder.free_sequence(sequence)

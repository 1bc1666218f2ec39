"""Exact nucleus (top-p) sampling that does not sort the vocabulary."""

from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

_VOCABULARY_CHUNK_SIZE = 256
_CPU_BATCH_SIZE = 16  # the probabilities of this many rows fit in the CPU cache


class SamplingState(NamedTuple):
    """One sequence's sampling settings. Each has its own `rng`, so its samples are independent of the batch."""

    temperature: float
    top_p: float
    rng: Random
    needs_logprobs: bool
    top_k: int | None = None


def sample_tokens(logits: Tensor, states: list[SamplingState]) -> list[tuple[int, float]]:
    """Return a token for each row of `logits`, with its log probability before temperature and top_p are applied.

    The log probability may be 0 unless the row's state has `needs_logprobs`.
    """
    batch_size = _CPU_BATCH_SIZE if logits.is_cpu else len(states)
    samples: list[tuple[int, float]] = []
    for start in range(0, len(states), batch_size):
        batch_logits, batch_states = logits[start : start + batch_size], states[start : start + batch_size]
        tokens = _choose_tokens(batch_logits, batch_states)
        logprobs = [0.0] * len(batch_states)
        if any(state.needs_logprobs for state in batch_states):
            logprobs = batch_logits.log_softmax(-1, dtype=torch.float32).gather(1, tokens[:, None])[:, 0].tolist()
        samples += zip(tokens.tolist(), logprobs, strict=True)
    return samples


def _choose_tokens(logits: Tensor, states: list[SamplingState]) -> Tensor:
    greedy_rows = [row for row, state in enumerate(states) if not state.temperature]
    if len(greedy_rows) == len(states):
        return logits.argmax(-1)
    scales = torch.tensor([[1 / max(state.temperature, 1e-4)] for state in states], device=logits.device)
    scaled_logits = logits.to(torch.float32, copy=True).mul_(scales)
    _mask_below_top_k(scaled_logits, states)
    tokens = _sample_nucleus(scaled_logits.softmax(-1), states)
    if greedy_rows:
        tokens[greedy_rows] = logits[greedy_rows].argmax(-1)
    return tokens


def _mask_below_top_k(logits: Tensor, states: list[SamplingState]) -> None:
    limits = [top_k if 0 < (top_k := state.top_k or 0) < logits.shape[1] else 0 for state in states]
    if any(limits):
        top_logits = torch.nn.functional.pad(logits.topk(max(limits)).values, (1, 0), value=-torch.inf)
        thresholds = top_logits.gather(1, torch.tensor(limits, device=logits.device)[:, None])
        logits.masked_fill_(logits < thresholds, -torch.inf)


def _sample_nucleus(probabilities: Tensor, states: list[SamplingState]) -> Tensor:
    """Apply rejection sampling: sample from the full distribution, and resample tokens outside the nucleus.

    A token is in the nucleus if the more probable tokens sum to less than top_p. A rejection also excludes every token
    that is no more probable than the rejected one, so even a small nucleus takes few iterations.
    """
    tokens = _sample_categorical(probabilities, states)
    token_probabilities = probabilities.gather(1, tokens[:, None])
    # The more probable tokens sum to at most 1 - p, which accepts most rows without a pass over the vocabulary.
    unresolved_rows = [row for row, (p,) in enumerate(token_probabilities.tolist()) if 1 - p >= states[row].top_p < 1]
    if unresolved_rows:
        higher_probabilities = torch.stack(
            [torch.threshold(probabilities[row], token_probabilities[row].item(), 0.0) for row in unresolved_rows]
        )
        masses = higher_probabilities.sum(-1).tolist()
        rejected_indexes = [index for index, mass in enumerate(masses) if mass >= states[unresolved_rows[index]].top_p]
        if rejected_indexes:
            rows = [unresolved_rows[index] for index in rejected_indexes]
            tokens[rows] = _sample_nucleus(higher_probabilities[rejected_indexes], [states[row] for row in rows])
    return tokens


def _sample_categorical(weights: Tensor, states: list[SamplingState]) -> Tensor:
    """Sample a chunk of the vocabulary and then a token in it, since a sum is much faster than a cumulative sum."""
    if padding := -weights.shape[1] % _VOCABULARY_CHUNK_SIZE:
        weights = torch.nn.functional.pad(weights, (0, padding))
    chunks = weights.view(len(states), -1, _VOCABULARY_CHUNK_SIZE)
    quantiles = torch.tensor(
        [[1 - state.rng.random(), 1 - state.rng.random()] for state in states], device=weights.device
    )
    chunk_indexes = _invert_cdf(chunks.sum(-1), quantiles[:, :1])
    selected_chunks = chunks[torch.arange(len(states), device=weights.device), chunk_indexes]
    return chunk_indexes * _VOCABULARY_CHUNK_SIZE + _invert_cdf(selected_chunks, quantiles[:, 1:])


def _invert_cdf(weights: Tensor, quantiles: Tensor) -> Tensor:
    """Return each row's first index at which the normalized cumulative sum reaches its quantile, which is in (0, 1]."""
    cumulative_weights = weights.cumsum(-1)
    return (cumulative_weights < quantiles * cumulative_weights[:, -1:]).sum(-1)

"""Two decoders: a packed one for models with standard attention, and a sequential one for any model."""

import contextlib
import copy
import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from .attention import PACKED_ATTENTION, DecodeAttention, PackedBatch, PrefillAttention
from .kv_cache import BLOCK_SIZE, BlockPool, BlockTable, PrefixCache
from .torch_internals import get_attention_implementation

_SUPPORTED_LAYER_TYPES = {"full_attention", "sliding_attention"}
_SELF_TEST_BLOCK_COUNT = 8


class PrefillRequest(NamedTuple):
    """A prompt to process, and the IDs of the sequences that continue it."""

    tokens: list[int]
    sequence_ids: Sequence[Hashable]


class Decoder(Protocol):
    """Runs a model's forward passes, and keeps the key-value cache of each sequence."""

    capacity: int  # the maximum total number of tokens in all running sequences

    def run_step(self, input_tokens: Mapping[Any, int], prefills: list[PrefillRequest]) -> Tensor:
        """Process `prefills` and each sequence's token in `input_tokens`. Return the logits for `input_tokens`."""
        ...

    def free_sequence(self, sequence_id: Hashable) -> None: ...


class PackedDecoder:
    """Processes all running sequences and all new prompts in one forward pass, with no padding."""

    def __init__(self, model: Any, mean_keys: Tensor, block_count: int) -> None:
        prefix_block_count = block_count // 4
        self.capacity = (block_count - prefix_block_count) * BLOCK_SIZE
        self._model = model
        self._query_head_count = model.config.get_text_config().num_attention_heads
        self._pool = BlockPool(mean_keys, block_count)
        self._prefix_cache = PrefixCache(self._pool, prefix_block_count)
        self._tables: dict[Hashable, BlockTable] = {}

    def run_step(self, input_tokens: Mapping[Any, int], prefills: list[PrefillRequest]) -> Tensor:
        pool = self._pool
        tables, tokens = [self._tables[sequence_id] for sequence_id in input_tokens], list(input_tokens.values())
        token_locations = [(table, pool.allocate_slots(table, 1)[0]) for table in tables]
        segments: list[DecodeAttention | PrefillAttention] = []
        if tables:
            segments.append(DecodeAttention(pool, tables, self._query_head_count))
        prompt_tables = [self._prefix_cache.copy_longest_prefix(prefill.tokens) for prefill in prefills]
        for prefill, table in zip(prefills, prompt_tables, strict=True):
            if uncached_tokens := prefill.tokens[table.length :]:
                tokens += uncached_tokens
                token_locations += [(table, position) for position in pool.allocate_slots(table, len(uncached_tokens))]
                segments.append(PrefillAttention(pool, table, len(uncached_tokens)))
        logits = torch.empty(0)
        if segments:
            logits = self._compute_logits(tokens, PackedBatch(pool, segments, token_locations), len(input_tokens))
        for prefill, table in zip(prefills, prompt_tables, strict=True):
            for sequence_id in prefill.sequence_ids:
                self._tables[sequence_id] = pool.copy_prefix(table, table.length)
            self._prefix_cache.add_prompt(prefill.tokens, table)
        return logits

    def free_sequence(self, sequence_id: Hashable) -> None:
        self._pool.release_blocks(self._tables.pop(sequence_id))

    def _compute_logits(self, tokens: list[int], batch: PackedBatch, row_count: int) -> Tensor:
        """Run the model on `tokens`, and return the logits of the first `row_count`."""
        device = batch.positions.device
        return self._model(
            input_ids=torch.tensor([tokens], device=device),
            position_ids=batch.positions[None],
            logits_to_keep=torch.arange(max(1, row_count), device=device),
            use_cache=False,
            batch=batch,
        ).logits[0, :row_count]


class SequentialDecoder:
    """Runs one forward pass per sequence, with the model's own cache type. It is slow but supports any model."""

    def __init__(self, model: Any, capacity: int) -> None:
        self.capacity = capacity
        self._model = model
        self._caches: dict[Hashable, Any] = {}

    def run_step(self, input_tokens: Mapping[Any, int], prefills: list[PrefillRequest]) -> Tensor:
        logits = [
            _run_model(self._model, [token], self._caches[sequence_id]).logits[0, -1]
            for sequence_id, token in input_tokens.items()
        ]
        for prefill in prefills:
            cache = _run_model(self._model, prefill.tokens, None).cache
            self._caches.update((sequence_id, copy.deepcopy(cache)) for sequence_id in prefill.sequence_ids)
        return torch.stack(logits) if logits else torch.empty(0)

    def free_sequence(self, sequence_id: Hashable) -> None:
        del self._caches[sequence_id]


def _run_model(model: Any, tokens: list[int], cache: Any) -> Any:
    input_ids = torch.tensor([tokens], device=model.device)
    return model(input_ids=input_ids, cache=cache, use_cache=True, logits_to_keep=1)


@torch.inference_mode()
def create_decoder(model: Any, cache_bytes: int, max_tokens: int, cache_dtype: torch.dtype | None = None) -> Decoder:
    """Return a `PackedDecoder` if a self-test reproduces the logits of `model`, otherwise a `SequentialDecoder`."""
    prompt, original_attention = list(range(10, 18)), get_attention_implementation(model)
    expected = _run_model(model, prompt, None)
    config = model.config.get_text_config()
    mean_keys = None
    # A model with unsupported layers can raise any of these errors.
    with contextlib.suppress(AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError):
        if set(getattr(config, "layer_types", None) or ()) <= _SUPPORTED_LAYER_TYPES:
            keys = torch.stack([layer.keys[0, :, 1:].mean(1) for layer in expected.cache.layers])
            model.set_attn_implementation(PACKED_ATTENTION)
            if _matches_logits(PackedDecoder(model, keys, _SELF_TEST_BLOCK_COUNT), prompt, expected.logits[0, -1]):
                mean_keys = keys
    if mean_keys is not None:
        mean_keys = mean_keys.to(cache_dtype or mean_keys.dtype)
        return PackedDecoder(model, mean_keys, min(max_tokens, cache_bytes // (2 * mean_keys.nbytes)) // BLOCK_SIZE)
    model.set_attn_implementation(original_attention)
    print(
        f"The transformers backend cannot batch {config.model_type} models, so it will be slow: try vllm:NAME",
        file=sys.stderr,
    )
    bytes_per_token = 2 * config.num_hidden_layers * config.hidden_size * model.dtype.itemsize
    return SequentialDecoder(model, min(max_tokens, cache_bytes // bytes_per_token))


def _matches_logits(decoder: PackedDecoder, prompt: list[int], expected: Tensor) -> bool:
    """Return whether `decoder` computes the `expected` logits for `prompt`, in a batch with a second prompt."""
    decoder.run_step({}, [PrefillRequest(prompt[:2:-1], ["other"]), PrefillRequest(prompt[:-1], ["test"])])
    actual = decoder.run_step({"other": prompt[0], "test": prompt[-1]}, [])[1]
    tolerance = 1e-3 if actual.dtype is torch.float32 else 0.1
    actual, expected = (logits.float() - logits.float().mean() for logits in (actual, expected))
    return bool((actual - expected).norm() <= tolerance * expected.norm())

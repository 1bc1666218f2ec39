"""Attention for one packed forward pass: one token from each running sequence, followed by the new prompts."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, scaled_dot_product_attention
from transformers import AttentionInterface

from .kv_cache import BLOCK_SIZE, BlockPool, BlockTable

PACKED_ATTENTION = "funicular_packed"


class DecodeAttention:
    """Attention for the running sequences, each of which has one new token.

    Both matrix products of attention are weighted sums of scattered rows, which is what `embedding_bag` computes. The
    cache blocks are therefore read in place, with no copying or padding. On a CPU this is several times faster than
    torch's attention.
    """

    def __init__(self, pool: BlockPool, tables: list[BlockTable], query_head_count: int) -> None:
        self.token_count = len(tables)
        self._pool = pool
        device, (_, _, key_head_count, dimension, _) = pool.keys.device, pool.keys.shape
        self._max_blocks = max(len(table.blocks) for table in tables)
        padded_blocks = [table.blocks + [-1] * (self._max_blocks - len(table.blocks)) for table in tables]
        grid = torch.tensor(padded_blocks, device=device)
        # The scores form a grid of [sequence, query head, block]. Only the cells that have a block are computed.
        has_block = (grid >= 0)[:, None].expand(-1, query_head_count, -1)
        key_heads = torch.arange(query_head_count, device=device) // (query_head_count // key_head_count)
        head_blocks = (grid[:, None] * key_head_count + key_heads[:, None])[has_block][:, None]
        self._cell_indexes = has_block.flatten().nonzero()[:, 0]
        self._query_indexes = self._cell_indexes // self._max_blocks
        self._key_rows = (head_blocks * dimension + torch.arange(dimension, device=device)).flatten()
        self._key_offsets = _compute_offsets(has_block.flatten() * dimension)
        self._value_rows = (head_blocks * BLOCK_SIZE + torch.arange(BLOCK_SIZE, device=device)).flatten()
        self._value_offsets = _compute_offsets(has_block.sum(-1).flatten() * BLOCK_SIZE)
        self._positions = torch.tensor([table.length - 1 for table in tables], device=device).view(-1, 1, 1)
        self._masks: dict[int | None, Tensor] = {}

    def compute_attention(self, layer: int, query: Tensor, scale: float, window: int | None) -> Tensor:
        padded_length = self._max_blocks * BLOCK_SIZE
        queries = (query * scale).to(self._pool.keys.dtype).flatten(0, 1).index_select(0, self._query_indexes)
        if window not in self._masks:
            self._masks[window] = _create_causal_mask(self._positions, padded_length, window, queries)
        scores = _compute_weighted_sums(self._pool.keys[layer], self._key_rows, self._key_offsets, queries)
        weights = scores.view(self.token_count, -1, padded_length).add_(self._masks[window]).softmax(-1)
        weights = weights.view(-1, BLOCK_SIZE).index_select(0, self._cell_indexes)
        output = _compute_weighted_sums(self._pool.values[layer], self._value_rows, self._value_offsets, weights)
        return output.view(query.shape).to(query.dtype)


class PrefillAttention:
    """Attention for the last `token_count` tokens of one prompt."""

    def __init__(self, pool: BlockPool, table: BlockTable, token_count: int) -> None:
        self.token_count = token_count
        self._pool = pool
        self._length = table.length
        self._blocks = torch.tensor(table.blocks, device=pool.keys.device)
        self._positions = torch.arange(table.length - token_count, table.length, device=pool.keys.device)[:, None]
        self._masks: dict[int | None, Tensor] = {}

    def compute_attention(self, layer: int, query: Tensor, scale: float, window: int | None) -> Tensor:
        if window not in self._masks:
            self._masks[window] = _create_causal_mask(self._positions, self._length, window, query)
        keys = self._pool.keys[layer].index_select(0, self._blocks).permute(1, 0, 3, 2)
        values = self._pool.values[layer].index_select(0, self._blocks).transpose(0, 1)
        keys, values = (states.contiguous().flatten(1, 2)[None, :, : self._length] for states in (keys, values))
        queries, keys, values = query.transpose(0, 1)[None], keys.to(query.dtype), values.to(query.dtype)
        output = scaled_dot_product_attention(queries, keys, values, self._masks[window], scale=scale, enable_gqa=True)
        return output[0].transpose(0, 1)


class PackedBatch:
    """The attention state of one forward pass. `token_locations` gives each new token's sequence and position."""

    def __init__(
        self,
        pool: BlockPool,
        segments: list[DecodeAttention | PrefillAttention],
        token_locations: list[tuple[BlockTable, int]],
    ) -> None:
        device = pool.keys.device
        self._pool = pool
        self._segments = segments
        self._segment_sizes = [segment.token_count for segment in segments]
        self.positions = torch.tensor([position for _, position in token_locations], device=device)
        blocks = [table.blocks[position // BLOCK_SIZE] for table, position in token_locations]
        self._blocks = torch.tensor(blocks, device=device)
        self._slots = self.positions % BLOCK_SIZE

    def compute_attention(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float, window: int | None
    ) -> Tensor:
        """Cache `key` and `value`, and return the attention output. Each tensor is [token, head, dimension]."""
        dtype = self._pool.keys.dtype
        self._pool.keys[layer][self._blocks, :, :, self._slots] = (key - self._pool.mean_keys[layer]).to(dtype)
        self._pool.values[layer][self._blocks, :, self._slots] = value.to(dtype)
        pairs = zip(self._segments, query.split(self._segment_sizes), strict=True)
        return torch.cat([segment.compute_attention(layer, queries, scale, window) for segment, queries in pairs])


def _compute_weighted_sums(states: Tensor, rows: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
    """Return the weighted sum of each group of `rows` of `states`. `offsets` delimits the groups."""
    matrix = states.view(-1, states.shape[-1])
    return embedding_bag(
        rows, matrix, offsets, mode="sum", per_sample_weights=weights.view(-1), include_last_offset=True
    )


def _compute_offsets(sizes: Tensor) -> Tensor:
    return torch.cat([sizes.new_zeros(1), sizes.cumsum(0)])


def _create_causal_mask(positions: Tensor, length: int, window: int | None, query: Tensor) -> Tensor:
    """Return an additive mask for queries at `positions`, with the dtype and device of `query`."""
    distance = positions - torch.arange(length, device=query.device)
    is_masked = distance < 0 if window is None else (distance < 0) | (distance >= window)
    return query.new_zeros(is_masked.shape).masked_fill_(is_masked, -torch.inf)


def _compute_packed_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: None, **options: Any
) -> tuple[Tensor, None]:
    """Implement transformers' attention interface with the `PackedBatch` in `options["batch"]`."""
    if any(options.get(name) is not None for name in ("softcap", "s_aux", "position_bias")):
        raise NotImplementedError("packed attention does not support softcap, s_aux or position_bias")
    scale, window = options.get("scaling") or query.shape[-1] ** -0.5, options.get("sliding_window")
    states_by_token = (states[0].transpose(0, 1) for states in (query, key, value))
    return options["batch"].compute_attention(module.layer_idx, *states_by_token, scale, window)[None], None


AttentionInterface.register(PACKED_ATTENTION, _compute_packed_attention)

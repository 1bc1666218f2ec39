"""The paged key-value cache. Sequences with a common prefix share its full blocks."""

import numpy as np
from torch import Tensor

BLOCK_SIZE = 64  # tokens
_MAX_CACHED_PROMPTS = 128


class BlockTable:
    """The cache blocks of one sequence, and its length in tokens."""

    def __init__(self, blocks: list[int], length: int) -> None:
        self.blocks = blocks
        self.length = length


class BlockPool:
    """Reference-counted cache blocks. `mean_keys` is [layer, head, dimension], and also sets the dtype and device."""

    def __init__(self, mean_keys: Tensor, block_count: int) -> None:
        # `mean_keys` is subtracted from stored keys. Softmax is invariant to that shift, and smaller scores lose less
        # precision in 16 bits.
        self.mean_keys = mean_keys
        layer_count, head_count, dimension = mean_keys.shape
        # Keys are stored transposed, so that a block's scores are a weighted sum of rows, like its attention output.
        self.keys = mean_keys.new_empty(layer_count, block_count, head_count, dimension, BLOCK_SIZE)
        self.values = mean_keys.new_empty(layer_count, block_count, head_count, BLOCK_SIZE, dimension)
        self._reference_counts = [0] * block_count
        # A stack, so that recently freed blocks are reused and unused memory is never committed.
        self._free_blocks = list(reversed(range(block_count)))

    def allocate_slots(self, table: BlockTable, token_count: int) -> range:
        """Extend `table` by `token_count` tokens, and return their positions."""
        table.length += token_count
        while len(table.blocks) * BLOCK_SIZE < table.length:
            block = self._allocate_block()
            # Masked positions are still multiplied, so they must not contain NaN.
            self.keys[:, block] = 0
            self.values[:, block] = 0
            table.blocks.append(block)
        return range(table.length - token_count, table.length)

    def copy_prefix(self, table: BlockTable, length: int) -> BlockTable:
        """Return a table for the first `length` tokens of `table`. Full blocks are shared; a partial one is copied."""
        blocks = table.blocks[: length // BLOCK_SIZE]
        for block in blocks:
            self._reference_counts[block] += 1
        if length % BLOCK_SIZE:
            source_block, block = table.blocks[len(blocks)], self._allocate_block()
            self.keys[:, block] = self.keys[:, source_block]
            self.values[:, block] = self.values[:, source_block]
            blocks.append(block)
        return BlockTable(blocks, length)

    def release_blocks(self, table: BlockTable) -> None:
        for block in table.blocks:
            self._reference_counts[block] -= 1
            if not self._reference_counts[block]:
                self._free_blocks.append(block)

    def _allocate_block(self) -> int:
        block = self._free_blocks.pop()
        self._reference_counts[block] = 1
        return block


class PrefixCache:
    """The blocks of recent prompts. A new prompt computes only the tokens after its longest cached prefix."""

    def __init__(self, pool: BlockPool, max_blocks: int) -> None:
        self._pool = pool
        self._max_blocks = max_blocks
        self._prompts: dict[tuple[int, ...], tuple[np.ndarray, BlockTable]] = {}  # oldest first

    def copy_longest_prefix(self, tokens: list[int]) -> BlockTable:
        """Return a new table that contains the longest cached prefix of `tokens`."""
        prompt, best_table, best_length = np.array(tokens), BlockTable([], 0), 0
        for cached_prompt, table in self._prompts.values():
            max_length = min(len(cached_prompt), len(prompt))
            if max_length > best_length and cached_prompt[best_length] == prompt[best_length]:
                is_equal = cached_prompt[:max_length] == prompt[:max_length]
                length = max_length if is_equal.all() else int(is_equal.argmin())
                if length > best_length:
                    best_table, best_length = table, length
        return self._pool.copy_prefix(best_table, best_length)

    def add_prompt(self, tokens: list[int], table: BlockTable) -> None:
        """Take ownership of `table`, and evict the oldest prompts if the cache is full."""
        key = tuple(tokens)
        if key in self._prompts:
            self._evict_prompt(key)
        self._prompts[key] = (np.array(tokens), table)
        while len(self._prompts) > _MAX_CACHED_PROMPTS or self._count_blocks() > self._max_blocks:
            self._evict_prompt(next(iter(self._prompts)))

    def _count_blocks(self) -> int:
        return len({block for _, table in self._prompts.values() for block in table.blocks})

    def _evict_prompt(self, key: tuple[int, ...]) -> None:
        self._pool.release_blocks(self._prompts.pop(key)[1])

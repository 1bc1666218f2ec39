"""A decoder-only transformer of 150,000 parameters, with character tokens and no position encoding."""

import string

import torch
from torch import nn
from torch.nn import functional

from harness.rl.digit_tasks import END

VOCABULARY = END + "=?" + string.digits[1:] + "ACDIKMRS"  # `?` stands for any other character
WIDTH, HEAD_COUNT, LAYER_COUNT = 64, 4, 3

_TOKEN_IDS = {character: index for index, character in enumerate(VOCABULARY)}


def encode_texts(texts, pad_left=False):
    """Return the token ids of `texts`, padded with `END`, and a mask that is False on the padding."""
    lengths = torch.tensor([len(text) for text in texts])
    width = int(lengths.max())
    pad_text = str.rjust if pad_left else str.ljust
    tokens = torch.tensor([[_TOKEN_IDS.get(char, 2) for char in pad_text(text, width, END)] for text in texts])
    mask = torch.arange(width) < lengths[:, None]
    return tokens, mask.flip(1) if pad_left else mask


class _MatrixProduct(torch.autograd.Function):
    """Multiplies with NumPy's BLAS, which is twice as fast as torch's on an AMD processor."""

    @staticmethod
    def forward(context, left, right):
        context.operands = left, right = left.detach().numpy(), right.detach().numpy()
        return torch.from_numpy(left @ right)

    @staticmethod
    def backward(context, gradient):
        (left, right), gradient = context.operands, gradient.numpy()
        return torch.from_numpy(gradient @ right.T), torch.from_numpy(left.T @ gradient)


class Linear(nn.Linear):
    def forward(self, inputs):
        return (_MatrixProduct.apply(inputs.flatten(0, 1), self.weight.T) + self.bias).unflatten(0, inputs.shape[:2])


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention_norm = nn.LayerNorm(WIDTH)
        self.query_key_value = Linear(WIDTH, 3 * WIDTH)
        self.projection = Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), Linear(WIDTH, 4 * WIDTH), nn.ReLU(), Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, hidden, mask, cache):
        """With a `cache`, `hidden` holds the last positions of `mask`, and its keys and values are written there."""
        heads = self.query_key_value(self.attention_norm(hidden)).unflatten(2, (3, HEAD_COUNT, -1))
        heads = heads.permute(2, 0, 3, 1, 4)
        keys_and_values = heads[1:]
        if cache is not None:
            end = mask.shape[-1]
            cache[:, :, :, end - hidden.shape[1] : end] = keys_and_values
            keys_and_values = cache[:, :, :, :end]
        attended = functional.scaled_dot_product_attention(heads[0], *keys_and_values, mask, is_causal=mask is None)
        hidden = hidden + self.projection(attended.transpose(1, 2).flatten(2))
        return hidden + self.feed_forward(hidden)


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(len(VOCABULARY), WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYER_COUNT))
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), Linear(WIDTH, len(VOCABULARY)))

    def forward(self, tokens, mask=None, caches=(None,) * LAYER_COUNT):
        hidden = self.embedding(tokens)
        for block, cache in zip(self.blocks, caches, strict=True):
            hidden = block(hidden, mask, cache)
        return self.head(hidden)

    def compute_log_probabilities(self, statements, completions):
        """Return the log-probability of each completion after its statement."""
        tokens, mask = encode_texts([*map(str.__add__, statements, completions)])
        mask &= torch.arange(tokens.shape[1]) >= torch.tensor([*map(len, statements)])[:, None]
        losses = functional.cross_entropy(self(tokens[:, :-1]).transpose(1, 2), tokens[:, 1:], reduction="none")
        return -(losses * mask[:, 1:]).sum(1)

    @torch.inference_mode()
    def sample_completions(self, statements, group_size, max_tokens):
        """Return `group_size` completions per statement, at temperature 1. One that is not truncated ends with `END`.

        Rollouts of a statement share a row of the key-value cache for as long as their tokens are the same.
        """
        tokens, prompt_mask = encode_texts(statements, pad_left=True)
        (row_count, end), rollout_count = tokens.shape, len(statements) * group_size
        caches = torch.empty(LAYER_COUNT, 2, rollout_count, HEAD_COUNT, end + max_tokens, WIDTH // HEAD_COUNT)
        causal_mask = torch.ones(end, end, dtype=torch.bool).tril()
        logits = self(tokens, prompt_mask[:, None, None] & causal_mask, caches[:, :, :row_count])[:, -1]
        key_mask = functional.pad(prompt_mask, (0, max_tokens, 0, rollout_count - row_count), value=True)
        cache_array, mask_array = caches.numpy(), key_mask.numpy()  # views, which are faster to slice
        completions = [""] * rollout_count
        rows = {rollout: rollout // group_size for rollout in range(rollout_count)}  # of the unfinished rollouts
        for _ in range(max_tokens):
            sampled_tokens = torch.multinomial(logits.softmax(1)[list(rows.values())], 1)[:, 0].tolist()
            branches = {}
            for (rollout, row), token in zip(rows.items(), sampled_tokens, strict=True):
                completions[rollout] += VOCABULARY[token]
                if VOCABULARY[token] != END:
                    branches.setdefault((row, token), []).append(rollout)
            if not branches:
                break
            ordered = _order_branches(branches)
            rows = {rollout: row for row, branch in enumerate(ordered) for rollout in branches[branch]}
            for row, (parent_row, _) in enumerate(ordered):
                if row != parent_row:  # the parent row is never overwritten first: it is kept, or is beyond the last
                    cache_array[:, :, row, :, :end] = cache_array[:, :, parent_row, :, :end]
                    mask_array[row] = mask_array[parent_row]
            row_count, end = len(ordered), end + 1
            tokens = torch.tensor([[token] for _, token in ordered])
            logits = self(tokens, key_mask[:row_count, None, None, :end], caches[:, :, :row_count])[:, -1]
        return completions


def _order_branches(branches):
    """Return the (parent row, token) pairs in `branches`, with as many as possible at the index of their parent row."""
    kept = {row: (row, token) for row, token in branches if row < len(branches)}
    moved = [branch for branch in branches if kept.get(branch[0]) != branch]
    return [kept.get(row) or moved.pop() for row in range(len(branches))]

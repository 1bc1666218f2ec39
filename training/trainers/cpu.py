"""SFT optimizations for a CPU, where TRL's loss, padding and fused attention each cost more than the model's layers."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from msgspec.structs import replace
from torch import Tensor
from torch.nn.functional import cross_entropy
from trl import SFTTrainer  # pyright: ignore[reportPrivateImportUsage]

from ...schemas.settings.training import TrainingSettings
from .chat_encoding import IGNORED_LABEL

_MAX_FORWARD_TOKENS = 320  # attention is also computed between packed rows, so a longer forward pass is no faster
_MAX_EAGER_ATTENTION_TOKENS = 512  # eager attention stores the whole score matrix, which is too large for longer rows


def adapt_settings_for_cpu(model: Any, settings: TrainingSettings, token_counts: Sequence[int]) -> TrainingSettings:
    """Return `settings` with the fastest `device_rows` for rows of `token_counts`, and set the attention of `model`.

    The new `device_rows` divides the old batch size, so the number of rows per optimizer step does not change.
    """
    max_batch_size, mean_token_count = min(settings.device_rows, settings.step_rows), fmean(token_counts)
    batch_sizes = [
        batch_size
        for batch_size in range(1, max_batch_size + 1)
        if max_batch_size % batch_size == 0 and batch_size * mean_token_count <= _MAX_FORWARD_TOKENS
    ]
    if max(token_counts) <= _MAX_EAGER_ATTENTION_TOKENS:
        model.set_attn_implementation("eager")
    return replace(settings, device_rows=max(batch_sizes, default=1))


class CpuSftTrainer(SFTTrainer):
    """Computes the same loss as `SFTTrainer`, but with logits only at the labelled positions."""

    _token_count = 0

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Tensor:
        labels = inputs.pop("labels")[:, 1:]
        positions = (labels != IGNORED_LABEL).any(0).nonzero()[:, 0]
        logits = model(**inputs, logits_to_keep=positions, use_cache=False).logits
        loss = cross_entropy(logits.flatten(0, 1).float(), labels[:, positions].flatten(), reduction="sum")
        process_count = self.accelerator.num_processes
        input_count = inputs["attention_mask"].sum() if "attention_mask" in inputs else inputs["input_ids"].numel()
        self._token_count += int(input_count) * process_count
        # `num_items_in_batch` is summed over the processes, and their gradients are then averaged.
        return loss * process_count / num_items_in_batch

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        super().log(logs | {"num_tokens": self._token_count}, start_time)

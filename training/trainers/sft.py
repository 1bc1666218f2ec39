"""Supervised fine-tuning with TRL."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import datasets
import torch
from trl import SFTConfig, SFTTrainer  # pyright: ignore[reportPrivateImportUsage]

from ...schemas.errors import UserError
from ...schemas.model_profile import ModelProfile
from ...schemas.settings.training import TrainingSettings
from ..trainer_inputs import Example, ProfiledModel
from .chat_encoding import ChatEncoder, EncodedExample
from .cpu import CpuSftTrainer, adapt_settings_for_cpu
from .training_loop import Metrics, build_training_arguments, limit_device_rows, run_training

log = logging.getLogger(__name__)

_MIN_COMPLETION_TOKENS = 32_768
_PROMPT_TOKENS = 8192


def train_sft(
    source: ProfiledModel, examples: Sequence[Example], settings: TrainingSettings, work_directory: Path
) -> tuple[Path, Metrics]:
    """Fine-tune `source` on `examples`. Return the output directory, inside `work_directory`, and the metrics."""

    def create_trainer(model: Any, tokenizer: Any) -> SFTTrainer:
        rows = encode_examples(examples, ChatEncoder(tokenizer, model, source), source.profile, settings.max_length)
        token_counts = [len(row.input_ids) for row in rows]
        if torch.cuda.is_available():
            trainer_type, device_settings = SFTTrainer, limit_device_rows(settings, max(token_counts))
        else:
            trainer_type, device_settings = CpuSftTrainer, adapt_settings_for_cpu(model, settings, token_counts)
        config = SFTConfig(
            **build_training_arguments(model, device_settings, work_directory),
            max_length=None,
            # This packs within each device batch. TRL's `packing` would change the number of rows per step.
            padding_free=settings.packing is not False and device_settings.device_rows > 1,
        )
        columns = {"input_ids": [row.input_ids for row in rows], "labels": [row.labels for row in rows]}
        return trainer_type(
            model, config, train_dataset=datasets.Dataset.from_dict(columns), processing_class=tokenizer
        )

    return run_training(source.weights, settings, work_directory, create_trainer)


def encode_examples(
    examples: Sequence[Example], encoder: ChatEncoder, profile: ModelProfile, max_length: int | None
) -> list[EncodedExample]:
    """Encode the `examples` of at most `max_length` tokens, which by default follows `profile`.

    Longer examples are skipped, because a truncated solution would teach the model not to finish. Raise `UserError`
    if that skips every example, or every one whose reasoning the model would train on.
    """
    if max_length is None:
        max_length = max(profile.token_budget, _MIN_COMPLETION_TOKENS) + _PROMPT_TOKENS
        max_length = min(max_length, profile.context_length or max_length)
    pairs = [(example, row) for example in examples if (row := encoder.encode_example(example))]
    if len(pairs) < len(examples):
        log.warning("Skipped %d rows whose text contains a stop token", len(examples) - len(pairs))
    rows = [row for _, row in pairs if len(row.input_ids) <= max_length]
    reasoning_lengths = [len(row.input_ids) for example, row in pairs if example.reasoning]
    if not rows:
        raise UserError(f"no row fits in {max_length} tokens; raise training.max_length")
    if profile.is_reasoning_model and min(reasoning_lengths, default=0) > max_length:
        raise UserError(
            f"all {len(reasoning_lengths)} rows with reasoning exceed {max_length} tokens, and the shortest has "
            f"{min(reasoning_lengths)}; raise training.max_length, or use a student with a longer context"
        )
    if len(rows) < len(pairs):
        log.warning(
            "Skipped %d of %d rows over training.max_length (%d)", len(pairs) - len(rows), len(pairs), max_length
        )
    return rows

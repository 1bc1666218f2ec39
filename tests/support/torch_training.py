"""The parts of training tests that need TRL. Imported only in the model runtime."""

from contextlib import suppress
from unittest.mock import patch

import datasets
import trl
from accelerate.state import AcceleratorState, PartialState
from accelerate.utils import DistributedType
from torch.distributed.tensor import DTensor

from funicular.training.trainers import training_loop
from funicular.training.trainers.sft import train_sft
from funicular.training.trainers.training_loop import ProgressCallback


def run_sft_with_save_hook(before_save_marker, *arguments):
    """Run SFT, calling `before_save_marker(step, directory)` before each save is marked as complete."""
    mark_save = ProgressCallback.on_save

    def on_save(self, args, state, control, **_):
        before_save_marker(state.global_step, args.output_dir)
        mark_save(self, args, state, control)

    with patch.object(ProgressCallback, "on_save", on_save):
        return train_sft(*arguments)


def run_sharded_sft(*arguments):
    """Run SFT with FSDP on the CPU, interrupt it at step 3 and resume. accelerate itself enables FSDP only on GPUs."""
    initialize_state = AcceleratorState.__init__
    steps = []

    def initialize_with_fsdp(self, *args, fsdp_plugin=None, **kwargs):
        initialize_state(self, *args, **kwargs)
        if fsdp_plugin:
            self.distributed_type = PartialState().distributed_type = DistributedType.FSDP
            self.fsdp_plugin = fsdp_plugin

    def on_step_end(self, args, state, control, model, **_):
        assert all(isinstance(parameter, DTensor) for parameter in model.parameters())
        steps.append(state.global_step)
        if steps == [1, 2, 3]:
            raise InterruptedError

    with (
        patch.object(AcceleratorState, "__init__", initialize_with_fsdp),
        patch.object(training_loop, "should_shard", return_value=True),
        patch.object(ProgressCallback, "on_step_end", on_step_end),
    ):
        with suppress(InterruptedError):
            train_sft(*arguments)
        result = train_sft(*arguments)
    assert steps == [1, 2, 3, 3, 4]
    return result


def train_one_step(method, model, path, work_directory, compute_rewards=None):
    """Run a stock TRL trainer on an export. Return its row count, step count and loss."""
    load_dataset = datasets.Dataset.from_json if path.suffix == ".jsonl" else datasets.Dataset.from_parquet
    rows = load_dataset(str(path), cache_dir=str(work_directory / "cache"))

    def call_reward_function(**columns):
        return compute_rewards({name: column for name, column in columns.items() if isinstance(column, list)})

    is_rl = method == "GRPO"
    config = getattr(trl, f"{method}Config")(
        str(work_directory),
        max_steps=1,
        per_device_train_batch_size=2,
        use_cpu=True,
        bf16=False,
        activation_checkpointing=False,
        save_strategy="no",
        report_to="none",
        **({"num_generations": 2, "max_completion_length": 4} if is_rl else {}),
    )
    with patch("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True):
        trainer = getattr(trl, f"{method}Trainer")(
            model, *[call_reward_function] * is_rl, args=config, train_dataset=rows
        )
        result = trainer.train()
    return len(trainer.train_dataset), result.global_step, result.training_loss

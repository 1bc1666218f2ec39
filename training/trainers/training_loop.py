"""The configuration and resumable training loop that SFT and GRPO share."""

import gc
import logging
import math
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import datasets
import huggingface_hub.constants
import msgspec
import torch
from msgspec.structs import replace
from transformers import PrinterCallback, TrainerCallback, set_seed

from ...infra.models.local.engine.device import detect_gpu
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.settings.training import TrainingSettings
from ..distributed import get_world_size, is_main_process
from .distributed import run_on_main_process
from .loading import get_compute_dtype, load_tokenizer, load_trainable_model

log = logging.getLogger(__name__)

Metrics = dict[str, float]

_SAVE_MARKER_FILE = "saved"  # written last, so a trainer checkpoint without it is incomplete
_LOG_INTERVAL_S = 10
_BASE_LEARNING_RATE = 1e-4  # for full SFT at `_BASE_HIDDEN_SIZE`; inversely proportional to a larger hidden size
_BASE_HIDDEN_SIZE = 576
_LORA_LEARNING_RATE_FACTOR = 10
_MAX_DEVICE_TOKENS = 16_384  # in one forward pass, unless a single sequence is longer
_FULL_TRAINING_BYTES_PER_PARAMETER = 16  # the weight, its gradient and two Adam moments, in float32
_METRIC_NAMES = {
    "completions/clipped_ratio": "truncated_share",
    "sampling/importance_sampling_ratio/mean": "importance_ratio",
} | {name: name for name in ("loss", "grad_norm", "reward", "reward_std")}


def should_shard(settings: TrainingSettings) -> bool:
    """Return whether to use FSDP, which accelerate supports only on GPUs."""
    return not settings.lora and get_world_size() > 1 and detect_gpu()


def limit_device_rows(settings: TrainingSettings, max_token_count: int) -> TrainingSettings:
    """Return `settings` with `device_rows` lowered for sequences of `max_token_count`, and the same rows per step."""
    max_batch_size = min(settings.device_rows, math.ceil(settings.step_rows / get_world_size()))
    batch_sizes = range(1, min(max_batch_size, _MAX_DEVICE_TOKENS // max_token_count) + 1)
    return replace(settings, device_rows=max((size for size in batch_sizes if max_batch_size % size == 0), default=1))


def build_training_arguments(
    model: Any, settings: TrainingSettings, work_directory: Path, group_size: int = 1, learning_rate_factor: float = 1
) -> dict[str, Any]:
    """Return the keyword arguments of a TRL config.

    An optimizer step has at least `settings.step_rows` sequences, and a multiple of `group_size`.
    `learning_rate_factor` scales only the default learning rate.
    """
    has_gpu, dtype, is_sharded = detect_gpu(), get_compute_dtype(), should_shard(settings)
    device_batch_size = min(settings.device_rows, math.ceil(settings.step_rows / get_world_size()))
    global_batch_size = device_batch_size * get_world_size()
    step_multiple = math.lcm(global_batch_size, group_size)
    sequences_per_step = math.ceil(settings.step_rows / step_multiple) * step_multiple
    hidden_size = max(_BASE_HIDDEN_SIZE, model.config.get_text_config().hidden_size)
    default_learning_rate = learning_rate_factor * (_BASE_LEARNING_RATE * _BASE_HIDDEN_SIZE / hidden_size)
    if settings.lora:
        default_learning_rate *= _LORA_LEARNING_RATE_FACTOR
    return {
        "output_dir": str(work_directory),
        "num_train_epochs": settings.epochs,
        "learning_rate": settings.learning_rate or default_learning_rate,
        "per_device_train_batch_size": device_batch_size,
        "gradient_accumulation_steps": sequences_per_step // global_batch_size,
        "seed": settings.seed,
        "use_cpu": not has_gpu,
        "bf16": dtype == torch.bfloat16,
        "fp16": dtype == torch.float16,
        "activation_checkpointing": has_gpu and not is_sharded,
        "fsdp": is_sharded,
        "fsdp_config": {"version": 2, "activation_checkpointing": True, "cpu_ram_efficient_loading": True}
        if is_sharded
        else None,
        "pad_to_multiple_of": "auto" if has_gpu else None,
        "dataloader_pin_memory": has_gpu,
        "ddp_find_unused_parameters": False,
        "save_steps": settings.save_steps,
        "save_total_limit": 2,
        "logging_steps": 1,
        "logging_nan_inf_filter": False,
        "disable_tqdm": True,
        "report_to": "none",
    }


def run_training(
    weights: str, settings: TrainingSettings, work_directory: Path, create_trainer: Callable[[Any, Any], Any]
) -> tuple[Path, Metrics]:
    """Train `weights` with `create_trainer(model, tokenizer)`, and return the output directory and the metrics.

    Resume from the last complete trainer checkpoint in `work_directory`. Skip training if the output exists.
    """
    output_directory, metrics_path = work_directory / "result", work_directory / "metrics.json"
    if not run_on_main_process(output_directory.exists):
        huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # otherwise TRL reports each run to the Hub
        datasets.disable_progress_bars()
        set_seed(settings.seed)
        lora_rank = settings.lora_rank if settings.lora else None
        model, progress = load_trainable_model(weights, lora_rank, should_shard(settings)), ProgressCallback()
        if detect_gpu():
            torch.cuda.reset_peak_memory_stats()
            if not settings.lora:
                check_gpu_memory(model.num_parameters(), torch.cuda.get_device_properties(0).total_memory)
        try:
            trainer = create_trainer(model, load_tokenizer(weights))
            trainer.remove_callback(PrinterCallback)
            trainer.add_callback(progress)
            trainer.train(resume_from_checkpoint=run_on_main_process(lambda: _find_resume_checkpoint(work_directory)))
        except torch.OutOfMemoryError as error:
            raise ServiceUnavailableError(
                "the GPU ran out of memory; set training.gpus to GPUs that no server uses, "
                "lower training.device_rows, or use --lora"
            ) from error
        # Every rank calls `save_model` with this path, and only rank 0 renames it.
        temporary_directory = work_directory / "result.tmp"
        trainer.save_model(str(temporary_directory))
        if is_main_process():
            metrics_path.write_bytes(msgspec.json.encode(progress.compute_metrics(trainer.state.log_history)))
        run_on_main_process(lambda: temporary_directory.rename(output_directory))
        del trainer, model
        if torch.cuda.is_available():  # scoring runs in another process, which needs the GPU memory
            gc.collect()
            torch.cuda.empty_cache()
    return output_directory, run_on_main_process(lambda: msgspec.json.decode(metrics_path.read_bytes(), type=Metrics))


def check_gpu_memory(parameter_count: int, gpu_bytes: int) -> None:
    """Raise `UserError` if the state of full fine-tuning, divided among the ranks, exceeds `gpu_bytes`."""
    required_bytes = parameter_count * _FULL_TRAINING_BYTES_PER_PARAMETER
    if required_bytes > gpu_bytes * get_world_size():
        raise UserError(
            f"--no-lora needs {required_bytes / 2**30:.0f} GiB of GPU memory before activations; list at least "
            f"{math.ceil(required_bytes / gpu_bytes)} GPUs in training.gpus, or use --lora"
        )


def _find_resume_checkpoint(work_directory: Path) -> str | None:
    """Return the newest complete trainer checkpoint, after deleting any newer incomplete ones."""
    save_directories = sorted(work_directory.glob("checkpoint-*"), key=lambda path: int(path.name.partition("-")[2]))
    for directory in reversed(save_directories):
        if (directory / _SAVE_MARKER_FILE).exists():
            return str(directory)
        shutil.rmtree(directory)
    return None


class ProgressCallback(TrainerCallback):
    """Logs progress, measures throughput, marks trainer checkpoints as complete, and fails on a non-finite loss."""

    def __init__(self) -> None:
        self._throughput_samples: list[tuple[float, float]] = []  # (time, total tokens) at each step since the start
        self._last_log_time = -math.inf

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        run_on_main_process(Path(args.output_dir, f"checkpoint-{state.global_step}", _SAVE_MARKER_FILE).touch)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        if "loss" not in logs:
            return
        if not math.isfinite(logs["loss"]):
            raise UserError(f"the loss was {logs['loss']} at step {state.global_step}; lower training.learning_rate")
        now = time.monotonic()
        self._throughput_samples.append((now, logs["num_tokens"]))
        if now - self._last_log_time > _LOG_INTERVAL_S:
            self._last_log_time = now
            metric = "reward" if "reward" in logs else "loss"
            log.info("Step %d of %d: %s %.3f", state.global_step, state.max_steps, metric, logs[metric] or 0.0)

    def compute_metrics(self, log_history: list[dict[str, float]]) -> Metrics:
        """Return the step count and the mean of each metric. `tokens_per_s` excludes the first, warm-up step."""
        steps = [entry for entry in log_history if "loss" in entry]
        metrics: Metrics = {"steps": len(steps)}
        for key, name in _METRIC_NAMES.items():
            if values := [step[key] for step in steps if step.get(key) is not None and math.isfinite(step[key])]:
                metrics[name] = fmean(values)
        if torch.cuda.is_available():
            metrics["peak_memory_gib"] = round(torch.cuda.max_memory_allocated() / 2**30, 1)
        if len(self._throughput_samples) > 1:
            (start_time, start_tokens), *_, (end_time, end_tokens) = self._throughput_samples
            metrics["tokens_per_s"] = round((end_tokens - start_tokens) / (end_time - start_time), 1)
        return metrics

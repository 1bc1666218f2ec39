"""Loads tokenizers and models. `weights` is a model name, or the directory of a full checkpoint or a LoRA adapter."""

from typing import Any

import torch
import transformers
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from ...infra.models.adapters import read_adapter_base
from ...infra.models.local.engine.device import detect_gpu
from ...infra.models.local.engine.loading import load_pretrained, resolve_dtype
from ...schemas.errors import UserError


def get_compute_dtype() -> torch.dtype:
    return resolve_dtype("auto", detect_gpu())


def get_device() -> str:
    return "cuda" if detect_gpu() else "cpu"


def load_tokenizer(weights: str) -> Any:
    tokenizer = _load_pretrained_or_fail(AutoTokenizer, read_adapter_base(weights) or weights)
    if not tokenizer.chat_template:
        raise UserError(f"{weights} has no chat template; use a chat model, such as one whose name ends in -Instruct")
    return tokenizer


def load_merged_model(weights: str, dtype: torch.dtype | str) -> Any:
    """Load the model, and merge the adapter into it if `weights` is one."""
    adapter_base = read_adapter_base(weights)
    model = _load_pretrained_or_fail(AutoModelForCausalLM, adapter_base or weights, dtype=dtype)
    if adapter_base:
        model = PeftModel.from_pretrained(model, weights).merge_and_unload()  # pyright: ignore[reportCallIssue]
    return model


def load_frozen_model(weights: str) -> Any:
    """Load the model for inference, on the GPU if there is one."""
    model = load_merged_model(weights, get_compute_dtype())
    return model.to(get_device()).eval().requires_grad_(False)


def load_trainable_model(weights: str, lora_rank: int | None, is_sharded: bool) -> Any:
    """Load the model for LoRA training, or for full training if `lora_rank` is None.

    An existing adapter is trained further, so that one adapter on the base model accumulates all rounds.
    """
    if lora_rank is None:
        # 16 bits would round small updates to 0. FSDP converts to float32 itself, in the host memory of rank 0 only.
        return load_merged_model(weights, "auto" if is_sharded else torch.float32).requires_grad_(True)
    adapter_base = read_adapter_base(weights)
    model = _load_pretrained_or_fail(AutoModelForCausalLM, adapter_base or weights, dtype=get_compute_dtype())
    if adapter_base:
        return PeftModel.from_pretrained(model, weights, is_trainable=True)
    return add_lora_adapter(model, lora_rank)


def add_lora_adapter(model: Any, rank: int) -> Any:
    return get_peft_model(
        model, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
    )


def _load_pretrained_or_fail(auto_class: Any, name: str, **options: Any) -> Any:
    """Call `load_pretrained` without progress output, and convert its errors to UserError."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return load_pretrained(auto_class, name, **options)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise UserError(
            f"cannot load {name}: {reason}; pass a transformers model name or directory with --base"
        ) from error

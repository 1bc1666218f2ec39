"""Loads a model, and chooses the batch size, cache size and worker count for this machine."""

import os
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from transformers import AutoModelForCausalLM, AutoTokenizer

from .....schemas.errors import UserError
from ...profiles.reading import read_profile
from ..messages import WorkerConfig, WorkerReady
from .chat_format import ChatFormat
from .decoding import create_decoder
from .device import detect_gpu
from .kv_cache import BLOCK_SIZE
from .scheduler import Scheduler
from .torch_internals import has_native_bfloat16, pack_linear_layers

_CPU_MAX_SEQUENCES = 64
_GPU_MAX_SEQUENCES = 256
_SMALL_MODEL_PARAMETERS = 500_000_000
_MAX_WORKERS = 4
_MAX_THREADS = 4
_MEMORY_BYTES_PER_WORKER = 6 << 30  # twice one worker's usage, since a checkpoint switch runs two sets of workers


def load_scheduler(config: WorkerConfig) -> tuple[Scheduler, WorkerReady]:
    """Load the model in `config`. Return its scheduler, and the message that reports its limits to the parent."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_grad_enabled(False)
    torch.set_flush_denormal(True)  # softmax produces many denormal numbers, and arithmetic on them is slow
    torch.set_num_threads(config.core_count)
    on_gpu = detect_gpu()
    if config.needs_gpu and not on_gpu:
        raise UserError("the role sets gpus, but torch finds no GPU; remove that setting to use the CPU")
    tokenizer = load_pretrained(AutoTokenizer, config.model)
    if not tokenizer.chat_template:
        raise UserError("it has no chat template; use a chat model, such as one whose name ends in -Instruct")
    model = load_pretrained(AutoModelForCausalLM, config.model, dtype=resolve_dtype(config.dtype, on_gpu))
    if config.adapter:
        from peft import PeftModel

        model = PeftModel.from_pretrained(model, config.adapter).merge_and_unload()  # pyright: ignore[reportCallIssue]
    model = model.to("cuda" if on_gpu else "cpu").eval()

    # On the CPU, a decoding step is limited by memory bandwidth, so weights and the cache are stored in 16 bits.
    use_float16_storage = config.dtype == "auto" and model.dtype is torch.float32
    is_small_model = model.num_parameters() < _SMALL_MODEL_PARAMETERS
    if on_gpu:
        # The cache takes a third of the free memory, because a new checkpoint loads while the old one is running.
        worker_count, cache_bytes = 1, torch.cuda.mem_get_info()[0] // 3
        max_sequences = config.concurrency or _GPU_MAX_SEQUENCES
    else:
        memory_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        worker_count = _configure_cpu_workers(config, memory_bytes) if is_small_model else 1
        cache_bytes = memory_bytes // 3 // worker_count
        max_sequences = config.concurrency // worker_count if config.concurrency else _CPU_MAX_SEQUENCES
        pack_linear_layers(model, allow_float16_weights=use_float16_storage)
    chat_format = ChatFormat(tokenizer, model, read_profile(config.model).stop_token_ids)
    max_tokens = 2 * max_sequences * (chat_format.context_length + 2 * BLOCK_SIZE)
    decoder = create_decoder(model, cache_bytes, max_tokens, torch.float16 if use_float16_storage else None)
    ready_message = WorkerReady(on_gpu, is_small_model, max_sequences, worker_count)
    return Scheduler(chat_format, decoder, max_sequences), ready_message


def _configure_cpu_workers(config: WorkerConfig, memory_bytes: int) -> int:
    """Return the number of workers for a small model, and limit torch's threads to this worker's share of the cores.

    A small model's operations are too short to scale to many threads, so several processes are faster.
    """
    memory_limit = memory_bytes // _MEMORY_BYTES_PER_WORKER
    worker_count = max(1, min(config.core_count, memory_limit, config.concurrency or config.core_count, _MAX_WORKERS))
    torch.set_num_threads(min(config.core_count // worker_count, _MAX_THREADS))
    return worker_count


def load_pretrained(auto_class: Any, name: str, **options: Any) -> Any:
    """Call `auto_class.from_pretrained`, preferring cached files, since the hub is slow to fail with no network."""
    if Path(name).is_dir():
        return auto_class.from_pretrained(name, **options)
    if isinstance(try_to_load_from_cache(name, "config.json"), str):
        try:
            return auto_class.from_pretrained(name, local_files_only=True, **options)
        except (OSError, ValueError):
            pass  # an earlier download was interrupted
    if auto_class is AutoModelForCausalLM:
        print(f"Downloading {name}", file=sys.stderr)
    return auto_class.from_pretrained(name, **options)


def resolve_dtype(name: str, on_gpu: bool) -> torch.dtype:
    """Return the dtype called `name`, or for "auto" the fastest one for the device."""
    if name != "auto":
        return getattr(torch, name)
    if on_gpu:
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
    # Without AVX512-BF16 instructions, bfloat16 is emulated and slower than float32.
    return torch.bfloat16 if has_native_bfloat16() else torch.float32

"""Builds the arguments of `vllm serve` from a role's settings and the model's profile."""

import json
import re

from ....schemas.model_profile import ReasoningFormat
from ....schemas.reasoning import THINK_END_TAG, THINK_START_TAG
from ....schemas.settings.models import RoleSettings
from ..gpus import get_vllm_gpus
from ..profiles.files import find_model_directory
from ..profiles.reading import read_profile

_LORA_ARGUMENTS = ("--enable-lora", "--max-lora-rank", "64", "--max-loras", "2")
# Enables `thinking_token_budget` without a parser. The client then separates the reasoning at the tags.
_REASONING_CONFIG = json.dumps({"reasoning_start_str": THINK_START_TAG, "reasoning_end_str": THINK_END_TAG})
_THINK_END_TOKEN = re.compile(rf'"content":\s*"{THINK_END_TAG}"'.encode())
_THINKING_DISABLED = RoleSettings(extra_body={"chat_template_kwargs": {"enable_thinking": False}})


def build_serve_arguments(model: str, settings: RoleSettings, enable_lora: bool) -> list[str]:
    """Return the flags for `model`, except its address and name. `settings.vllm_args` take precedence.

    The list is minimal, since flags change between vLLM releases. For a hub model, call `download_profile_files` first.
    """
    gpu_count = len(get_vllm_gpus(settings))
    tensor_parallel = settings.tensor_parallel or gpu_count
    arguments = list(_LORA_ARGUMENTS if enable_lora else ())
    if tensor_parallel > 1:
        arguments += ["--tensor-parallel-size", str(tensor_parallel)]
    if gpu_count > tensor_parallel:
        arguments += ["--data-parallel-size", str(gpu_count // tensor_parallel)]
        if enable_lora:  # vLLM defaults to one API server per replica, and then refuses to load adapters at run time
            arguments += ["--api-server-count", "1"]
    if not _has_flag(settings, "--max-model-len"):
        # Without "auto", vLLM exits if the model's full context does not fit in GPU memory.
        arguments += ["--max-model-len", str(settings.context_length or "auto")]
    if not _has_flag(settings, "--reasoning-parser", "--reasoning-config"):
        arguments += _build_reasoning_arguments(model, settings.reasoning)
    return [*arguments, *settings.vllm_args]


def _build_reasoning_arguments(model: str, configured_format: ReasoningFormat | None) -> list[str]:
    """Select a parser only if the model always ends its reasoning, since a parser returns no content before that.

    The profile is read without the role's template arguments, because roles that share a server can differ in them.
    """
    profile = read_profile(model, RoleSettings(reasoning=configured_format))
    if profile.reasoning is ReasoningFormat.HARMONY:
        return ["--reasoning-parser", "openai_gptoss"]
    if profile.reasoning not in (ReasoningFormat.THINK, ReasoningFormat.THINK_OPEN):
        return []
    if not profile.is_base_model and _has_think_tokens(model):
        if read_profile(model, _THINKING_DISABLED).reasoning is ReasoningFormat.NONE:
            return ["--reasoning-parser", "qwen3"]  # this parser follows each request's `enable_thinking`
        if profile.reasoning is ReasoningFormat.THINK_OPEN:
            return ["--reasoning-parser", "deepseek_r1"]
    return ["--reasoning-config", _REASONING_CONFIG]


def _has_think_tokens(model: str) -> bool:
    """Return whether the end tag is an added token. vLLM's parsers exit at start-up if it is not in the vocabulary."""
    directory = find_model_directory(model)
    paths = [directory / name for name in ("tokenizer_config.json", "tokenizer.json")] if directory else []
    return any(path.is_file() and _THINK_END_TOKEN.search(path.read_bytes()) for path in paths)


def _has_flag(settings: RoleSettings, *flags: str) -> bool:
    return any(argument.replace("_", "-").startswith(flags) for argument in settings.vllm_args)

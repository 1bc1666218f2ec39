"""Builds a `ModelProfile` from a model's chat template, config and generation config. It needs no transformers."""

import json
import logging
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ....schemas.model_profile import ModelProfile
from ....schemas.settings.models import RoleSettings
from .chat_template import ChatTemplate
from .files import find_model_directory

log = logging.getLogger(__name__)

_MIN_SAMPLING_TEMPERATURE = 0.2  # a lower one emulates greedy decoding, with which a pass rate is always 0 or 1


class _AddedToken(msgspec.Struct):
    id: int
    content: str


class _TokenizerFile(msgspec.Struct):
    added_tokens: list[_AddedToken] = []


def read_profile(weights: str, settings: RoleSettings | None = None) -> ModelProfile:
    """Return the profile of a model directory, a LoRA adapter or a cached hub model, with the overrides in `settings`.

    What the files do not specify has its default value. For a hub model, call `download_profile_files` first.
    """
    settings = settings or RoleSettings()
    profile = ModelProfile()
    if directory := find_model_directory(weights):
        try:
            profile = _read_directory(directory, settings.template_arguments)
        except (OSError, ValueError, TypeError, LookupError, AttributeError) as error:
            log.warning("The reasoning format of %s is unknown: %s", weights, error)
    return settings.override_profile(profile)


def _read_directory(directory: Path, template_arguments: dict[str, Any]) -> ModelProfile:
    config, tokenizer_config = _read_json(directory / "config.json"), _read_json(directory / "tokenizer_config.json")
    config |= config.get("text_config") or {}
    generation_config = _read_json(directory / "generation_config.json")
    special_tokens = {
        name: token["content"] if isinstance(token, dict) else token
        for name in ("bos_token", "eos_token")
        if (token := tokenizer_config.get(name))
    }
    token_ids = _read_added_tokens(directory, tokenizer_config)
    eos_ids = generation_config.get("eos_token_id", config.get("eos_token_id"))
    eos_ids = [
        *(eos_ids if isinstance(eos_ids, list) else [eos_ids]),
        token_ids.get(special_tokens.get("eos_token", "")),
    ]
    profile = ModelProfile(context_length=_get_context_length(config), **_get_sampling_settings(generation_config))
    answer_suffix = ""
    if source := _read_template_source(directory, tokenizer_config):
        try:
            template = ChatTemplate(source, special_tokens | template_arguments)
        except ValueError as error:  # the context length, sampling settings and stop tokens are still valid
            log.warning("The reasoning format of %s is unknown: %s", directory, error)
        else:
            profile = replace(profile, reasoning=template.detect_reasoning_format())
            answer_suffix = template.answer_suffix
    return _add_stop_tokens(profile, answer_suffix, token_ids, [eos_id for eos_id in eos_ids if eos_id is not None])


def _add_stop_tokens(
    profile: ModelProfile, answer_suffix: str, token_ids: dict[str, int], eos_ids: list[int]
) -> ModelProfile:
    """Return `profile` with its stop tokens. `answer_suffix` is the text with which the template ends an answer."""
    tokens_by_id = {token_id: token for token, token_id in token_ids.items()}
    eos_tokens = [tokens_by_id[eos_id] for eos_id in eos_ids if eos_id in tokens_by_id]
    suffix_tokens = sorted(
        (token for token in token_ids if token.strip() and token in answer_suffix), key=answer_suffix.index
    )
    end_token = next((token for token in suffix_tokens if token in eos_tokens), None)
    turn_end_tokens = suffix_tokens[:1] if end_token is None else []
    return replace(
        profile,
        end_token=end_token or next(iter(eos_tokens + turn_end_tokens), None),
        stop_tokens=tuple(dict.fromkeys(eos_tokens + turn_end_tokens)),
        stop_token_ids=tuple(dict.fromkeys(eos_ids + [token_ids[token] for token in turn_end_tokens])),
        is_base_model=bool(turn_end_tokens and eos_tokens),
    )


def _get_context_length(config: dict[str, Any]) -> int | None:
    """Return the context length, which YaRN scaling can extend beyond `max_position_embeddings`."""
    context_length = config.get("max_position_embeddings") or config.get("n_positions")
    scaling = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if context_length and scaling.get("rope_type", scaling.get("type")) == "yarn":
        original_length = scaling.get("original_max_position_embeddings") or 0
        return max(context_length, int(original_length * (scaling.get("factor") or 1)))
    return context_length


def _get_sampling_settings(generation_config: dict[str, Any]) -> dict[str, Any]:
    values = {
        name: generation_config[name] for name in ("temperature", "top_p", "top_k") if generation_config.get(name)
    }
    is_greedy = values.get("temperature", 1) < _MIN_SAMPLING_TEMPERATURE or values.get("top_k") == 1
    return {} if is_greedy else {name: value for name, value in values.items() if value > 0}


def _read_template_source(directory: Path, tokenizer_config: dict[str, Any]) -> str | None:
    if (path := directory / "chat_template.jinja").is_file():
        return path.read_text(encoding="utf-8")
    source = tokenizer_config.get("chat_template")
    if isinstance(source, list):
        return next((entry["template"] for entry in source if entry["name"] == "default"), None)
    return source


def _read_added_tokens(directory: Path, tokenizer_config: dict[str, Any]) -> dict[str, int]:
    if added_tokens := tokenizer_config.get("added_tokens_decoder"):
        return {token["content"]: int(token_id) for token_id, token in added_tokens.items()}
    if not (path := directory / "tokenizer.json").is_file():
        return {}
    return {
        token.content: token.id for token in msgspec.json.decode(path.read_bytes(), type=_TokenizerFile).added_tokens
    }


def _read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}

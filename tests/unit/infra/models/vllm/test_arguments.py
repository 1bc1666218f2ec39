import json

import pytest

from funicular.infra.models.vllm.arguments import build_serve_arguments
from funicular.schemas.settings import RoleSettings

TURNS = "{% for message in messages %}{{ message.content }}<end>{% endfor %}"
HYBRID = TURNS + "{% if add_generation_prompt and enable_thinking is false %}<think></think>{% endif %}"
OPEN = TURNS + "{% if add_generation_prompt %}<think>{% endif %}"
HYBRID_OPEN = OPEN + "{% if add_generation_prompt and enable_thinking is false %}</think>{% endif %}"
HARMONY = "{% for message in messages %}<|channel|>final{{ message.content }}<end>{% endfor %}"


def write_model(directory, template, eos_token="<end>", tags=("<think>", "</think>")):
    tokens = {index: {"content": token} for index, token in enumerate(("<end>", "<eos>", *tags))}
    tokenizer_config = {"chat_template": template, "eos_token": eos_token, "added_tokens_decoder": tokens}
    (directory / "tokenizer_config.json").write_text(json.dumps(tokenizer_config))
    return str(directory)


def build_flags(model, enable_lora=False, **settings):
    arguments = build_serve_arguments(model, RoleSettings(**settings), enable_lora)
    arguments = [argument for argument in arguments if argument != "--enable-lora"]
    return dict(zip(arguments[::2], arguments[1::2], strict=True))


@pytest.mark.parametrize(
    ("template", "expected_parser"),
    [(HYBRID, "qwen3"), (HYBRID_OPEN, "qwen3"), (OPEN, "deepseek_r1"), (HARMONY, "openai_gptoss"), (TURNS, None)],
    ids=["hybrid", "hybrid_open", "open", "harmony", "none"],
)
def test_parser_follows_the_chat_template(tmp_path, template, expected_parser):
    flags = build_flags(write_model(tmp_path, template))
    assert flags.get("--reasoning-parser") == expected_parser
    assert "--reasoning-config" not in flags


@pytest.mark.parametrize(
    "model_options",
    [
        {"template": HYBRID, "eos_token": "<eos>"},
        {"template": TURNS + "{# </think> #}"},
        {"template": OPEN, "tags": ()},
    ],
    ids=["base_model", "template_only_mentions_the_tag", "tags_are_not_tokens"],
)
def test_thinking_budget_is_enabled_without_a_parser_that_could_discard_answers(tmp_path, model_options):
    flags = build_flags(write_model(tmp_path, **model_options))
    assert "--reasoning-parser" not in flags
    assert json.loads(flags["--reasoning-config"])["reasoning_end_str"] == "</think>"


def test_role_settings_override_the_profile(tmp_path):
    model = write_model(tmp_path, HYBRID)
    assert build_flags(model)["--max-model-len"] == "auto"
    assert build_flags(model, reasoning="none", context_length=8192) == {"--max-model-len": "8192"}
    vllm_args = ("--reasoning_parser=glm45", "--max-model-len=4k")
    assert build_serve_arguments(model, RoleSettings(vllm_args=vllm_args), False) == list(vllm_args)


def test_replicas_share_one_api_server_only_if_they_load_adapters(tmp_path):
    replicas = {"gpus": (0, 1), "tensor_parallel": 1}
    assert build_flags(str(tmp_path), enable_lora=True, **replicas)["--api-server-count"] == "1"
    assert "--api-server-count" not in build_flags(str(tmp_path), **replicas)

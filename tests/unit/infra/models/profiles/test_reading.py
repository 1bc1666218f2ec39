import json

import pytest

from funicular.infra.models.profiles.reading import read_profile
from funicular.schemas.model_profile import ModelProfile, ReasoningFormat
from funicular.schemas.settings import RoleSettings
from support.model_files import CHATML_TEMPLATE, write_model_files

HYBRID_TEMPLATE = (
    CHATML_TEMPLATE + "{% if add_generation_prompt %}<think>{{ '</think>' if enable_thinking is false }}{% endif %}"
)


def test_profile_has_the_model_defaults_unless_the_role_overrides_them(tmp_path):
    directory = write_model_files(tmp_path, HYBRID_TEMPLATE, temperature=0.6, top_k=20)
    assert read_profile(directory) == ModelProfile(
        reasoning=ReasoningFormat.THINK_OPEN,
        context_length=40_960,
        end_token="<|im_end|>",
        stop_tokens=("<|im_end|>",),
        stop_token_ids=(2,),
        temperature=0.6,
        top_k=20,
    )
    profile = read_profile(directory, RoleSettings(temperature=0, reasoning=ReasoningFormat.THINK, context_length=9000))
    assert (profile.temperature, profile.reasoning, profile.token_budget) == (0, ReasoningFormat.THINK, 7976)


def test_budget_follows_whether_thinking_is_enabled(tmp_path):
    directory = write_model_files(tmp_path, HYBRID_TEMPLATE)
    settings = RoleSettings(extra_body={"chat_template_kwargs": {"enable_thinking": False}})
    assert (read_profile(directory).token_budget, read_profile(directory, settings).token_budget) == (32_768, 16_384)


def test_near_greedy_generation_config_is_ignored(tmp_path):
    assert read_profile(write_model_files(tmp_path, temperature=1e-6)).temperature == 0.7


def test_adapter_has_the_profile_of_its_base_model_in_the_hub_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--org--base"
    write_model_files(repository / "snapshots" / "abc", eos_tokens=("<|endoftext|>",))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("abc")
    (tmp_path / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": "org/base"}))
    profile = read_profile(str(tmp_path))
    assert (profile.is_base_model, profile.end_token, profile.stop_token_ids) == (True, "<|endoftext|>", (0, 2))
    assert read_profile("org/absent") == read_profile("~org/absent") == ModelProfile()


@pytest.mark.parametrize("template", ["{% if %}", "{{ raise_exception('no') }}", "{{ messages.append(1) }}"])
def test_invalid_template_leaves_only_the_reasoning_format_unknown(tmp_path, caplog, template):
    profile = read_profile(write_model_files(tmp_path, template))
    assert profile.reasoning is ReasoningFormat.UNKNOWN
    assert (profile.context_length, profile.stop_tokens) == (40960, ("<|im_end|>",))
    assert "chat template cannot be rendered" in caplog.text


@pytest.mark.parametrize("variable_name", ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"])
def test_hub_cache_is_resolved_as_in_huggingface_hub(tmp_path, monkeypatch, variable_name):
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    monkeypatch.setenv("SCRATCH", str(tmp_path))
    monkeypatch.setenv(variable_name, "$SCRATCH/cache")
    repository = tmp_path / "cache" / "models--org--model"
    write_model_files(repository / "snapshots" / "abc")
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("abc")
    assert read_profile("org/model").reasoning is ReasoningFormat.NONE

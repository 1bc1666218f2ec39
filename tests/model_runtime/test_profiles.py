"""Profiles of the real chat templates that TRL ships."""

from importlib.util import find_spec
from pathlib import Path

import pytest

from funicular.infra.models.profiles.reading import read_profile
from support.model_files import CHATML_TOKENS, write_model_files

TEMPLATE_DIRECTORY = Path(find_spec("trl").origin).with_name("chat_templates")
R1_END = "<｜end▁of▁sentence｜>"
HARMONY_TOKENS = ("<|endoftext|>", "<|return|>", "<|end|>", "<|start|>", "<|channel|>", "<|message|>")


@pytest.mark.parametrize(
    ("name", "tokens", "eos_tokens", "expected_format", "expected_end_token", "extra_stop_tokens"),
    [
        ("qwen3", CHATML_TOKENS, ("<|im_end|>", "<|endoftext|>"), "think", "<|im_end|>", ()),
        ("qwen3", CHATML_TOKENS, ("<|endoftext|>",), "think", "<|endoftext|>", ("<|im_end|>",)),
        ("qwen2_5_base", CHATML_TOKENS, ("<|endoftext|>",), "none", "<|endoftext|>", ("<|im_end|>",)),
        ("qwen3_thinking_2507", CHATML_TOKENS, ("<|im_end|>",), "think_open", "<|im_end|>", ()),
        ("qwen3_instruct_2507", CHATML_TOKENS, ("<|im_end|>",), "none", "<|im_end|>", ()),
        ("smollm3", CHATML_TOKENS, ("<|im_end|>",), "think", "<|im_end|>", ()),
        ("deepseek_r1_distill", (R1_END,), (R1_END,), "think_open", R1_END, ()),
        ("gptoss", HARMONY_TOKENS, ("<|endoftext|>", "<|return|>"), "harmony", "<|return|>", ()),
    ],
)
def test_real_template_gives_its_reasoning_format_and_stop_tokens(
    tmp_path, name, tokens, eos_tokens, expected_format, expected_end_token, extra_stop_tokens
):
    template = (TEMPLATE_DIRECTORY / f"{name}.jinja").read_text()
    profile = read_profile(write_model_files(tmp_path, template, tokens, eos_tokens))
    assert (profile.reasoning, profile.end_token) == (expected_format, expected_end_token)
    assert (profile.stop_tokens, profile.is_base_model) == (eos_tokens + extra_stop_tokens, bool(extra_stop_tokens))

import pytest

from funicular.processors.text.reasoning import (
    prepend_reasoning,
    strip_reasoning,
    strip_solution_reasoning,
    strip_think_block,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("4", "4"), ("<think>3?</think>4", "4"), ("3?</think>4", "4"), ("<think>3?", ""), ("4<think>3?", "4")],
)
def test_strip_think_block_removes_closed_and_unclosed_blocks(text, expected):
    assert strip_think_block(text) == expected


def test_strip_solution_reasoning_removes_both_tag_formats():
    assert strip_solution_reasoning("<think>2?</think><|begin_of_thought|>3?<|end_of_thought|>4") == "4"


@pytest.mark.parametrize(
    ("response", "expected"),
    [("[THINK]3?[/THINK]4", "4"), ("<reasoning>3?</reasoning>4<|im_end|>5", "4"), ("<think>3?", None)],
)
def test_strip_reasoning_returns_reply_or_none_if_block_is_unclosed(response, expected):
    assert strip_reasoning(response) == expected


def test_prepend_reasoning_adds_block_only_for_nonempty_reasoning():
    assert prepend_reasoning("3?", "4") == "<think>\n3?\n</think>\n\n4"
    assert prepend_reasoning("", "4") == "4"

"""The TRL reward function."""

import pytest

from funicular.processors.grader import reward


def test_reward_accepts_strings_and_ignores_other_columns():
    assert reward(completions=["It is 4.", "It is 5.", ""], answer=["4", 4, 4.0], level=[1, 1, 1]) == [1.0, 0.0, 0.0]


def test_reward_accepts_chat_messages_and_uses_prompt_as_question():
    prompts = [
        [{"role": "system", "content": "Be brief."}, {"role": "user", "content": f"How many {unit}?"}]
        for unit in ("minutes", "hours", "minutes")
    ]
    contents = ["3 minutes", [{"type": "text", "text": "3 minutes"}], None]
    completions = [[{"role": "assistant", "content": content}] for content in contents]
    assert reward(prompts=prompts, completions=completions, answer=["3"] * 3) == [1.0, 0.0, 0.0]


@pytest.mark.parametrize("columns", [{"domain": ["math", "code"]}, {"tests": ["", "assert is_even(2)"]}])
def test_reward_rejects_batch_with_code_row(columns):
    with pytest.raises(ValueError, match=r"funicular\.client\.reward"):
        reward(completions=["4", "The answer is True"], answer=["4", "True"], **columns)
    assert reward(completions=["4"], answer=["4"], **{name: values[:1] for name, values in columns.items()}) == [1.0]

"""The reward of a completion that ends inside reasoning that the prompt opened."""

import pytest

from funicular import client
from funicular.processors import grader

GUESS = "Maybe it is 4. So the answer is \\boxed{4}. Let me check that again."
FINISHED = f"{GUESS}</think>The answer is 4."
END_TOKEN = 2


@pytest.mark.parametrize("reward", [grader.reward, client.reward])
@pytest.mark.parametrize(
    ("columns", "expected_rewards"),
    [
        ({}, [1, 1]),
        ({"prompts": ["<｜User｜>2 + 2?<｜Assistant｜><think>\n"] * 2}, [0, 1]),
        ({"prompts": ["2 + 2?<think>\n\n</think>\n\n"] * 2}, [1, 1]),
        ({"reasoning_format": "think_open"}, [0, 1]),
        ({"truncated": [True, False]}, [0, 1]),
        ({"completion_ids": [[7] * 256, [7] * 99 + [END_TOKEN]]}, [0, 1]),
        ({"completion_ids": [[7] * 256, [8] * 256]}, [0, 1]),
        ({"completion_ids": [[7] * 255 + [END_TOKEN], [7] * 99 + [END_TOKEN]]}, [1, 1]),
    ],
)
def test_unclosed_reasoning_gets_no_reward_given_evidence(reward, columns, expected_rewards):
    assert reward([GUESS, FINISHED], ["4", "4"], **columns) == expected_rewards


def test_reasoning_that_the_trainer_has_separated_counts_as_closed():
    completion = [{"role": "assistant", "reasoning_content": GUESS, "content": "The answer is 4."}]
    assert grader.reward([completion], ["4"], reasoning_format="think_open") == [1]


def test_verl_score_accepts_the_format_as_an_argument_or_in_extra_info():
    assert client.compute_score("math", GUESS, "4", reasoning_format="think_open") == 0
    assert client.compute_score("math", GUESS, "4", {"truncated": True}) == 0
    assert client.compute_score("math", FINISHED, "4", {"reasoning_format": "think_open"}) == 1

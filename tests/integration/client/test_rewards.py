import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from funicular.client import compute_score, reward, sandbox_thread

REFERENCE = "def is_even(n):\n    return n % 2 == 0"
TESTS = "assert is_even(2) == True\nassert is_even(3) == False"
# (domain, response, expected reward)
ROLLOUTS = [
    ("code", "```python\ndef is_even(n):\n    return not n & 1\n```", 1.0),
    ("math", "So the answer is \\boxed{0.5}.", 1.0),
    ("code", "The answer is True", 0.0),
    ("code", "def is_even(n): return True", 0.0),
    ("code", "import parity_tools\ndef is_even(n): return parity_tools.is_even(n)", 0.0),
    ("code", "import numpy\ndef is_even(n): return True", 0.0),
    ("math", "\\boxed{2}", 0.0),
    ("code", "```python\ndef is_even(n):\n    return not n & 1\n```", 1.0),
]
EXPECTED_REWARDS = [expected for *_, expected in ROLLOUTS]


def score_trl_batch():
    domains = [domain for domain, *_ in ROLLOUTS]
    return reward(
        prompts=[[{"role": "user", "content": "A question."}] for _ in ROLLOUTS],
        completions=[[{"role": "assistant", "content": response}] for _, response, _ in ROLLOUTS],
        completion_ids=[[0] for _ in ROLLOUTS],
        answer=[REFERENCE if domain == "code" else "\\frac12" for domain in domains],
        tests=[TESTS if domain == "code" else "" for domain in domains],
        domain=domains,
        trainer_state=None,
    )


def score_verl_rollout(rollout):
    domain, response, _ = rollout
    return compute_score(
        data_source="funicular",
        solution_str=response,
        ground_truth=TESTS if domain == "code" else "\\frac12",
        extra_info={"domain": domain, "question": "A question.", "answer": REFERENCE, "num_turns": None},
    )


def test_maths_and_code_rows_are_graded_with_and_without_an_event_loop():
    async def score_in_loop():
        return score_trl_batch()

    assert score_trl_batch() == asyncio.run(score_in_loop()) == EXPECTED_REWARDS


def test_verl_rows_are_graded_from_many_threads():
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(score_verl_rollout, ROLLOUTS * 2)) == EXPECTED_REWARDS * 2


def test_domain_is_inferred_from_ground_truth_without_extra_info():
    assert compute_score("funicular", REFERENCE, TESTS) == compute_score("funicular", "\\boxed{4}", "4") == 1.0
    assert compute_score("funicular", "The answer is True", TESTS) == 0.0


def test_grading_works_in_both_processes_after_fork():
    script = """
import os, sys
from funicular.client import compute_score
def score_program(): return compute_score("funicular", "def f(): return 1", "assert f() == 1")
assert score_program() == 1
if os.fork() == 0:
    sys.exit(score_program() != 1)
assert os.wait()[1] == 0 and score_program() == 1
"""
    subprocess.run([sys.executable, "-W", "ignore::DeprecationWarning", "-c", script], check=True, timeout=120)


def test_invalid_batches_raise_value_error():
    with pytest.raises(ValueError, match="no `tests`"):
        reward([REFERENCE], [REFERENCE], domain=["code"])
    with pytest.raises(ValueError, match="`answer` has 1 items, but `completions` has 2"):
        reward(["1", "2"], ["1"])


def test_limits_come_from_the_environment(monkeypatch):
    monkeypatch.setattr(sandbox_thread, "_threads_by_pid", {})
    monkeypatch.setenv("FUNICULAR_SANDBOX_TIMEOUT_S", "never")
    with pytest.raises(ValueError, match="timeout_s"):
        score_trl_batch()
    monkeypatch.setenv("FUNICULAR_SANDBOX_TIMEOUT_S", "0.2")
    assert compute_score("funicular", "import time\ndef f(): return time.sleep(0.5) or 1", "assert f() == 1") == 0.0

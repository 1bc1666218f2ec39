"""TRL trains a tiny model through the feed: in a user's script, and in `funicular train`."""

import json
from collections import Counter
from statistics import fmean

import pytest

from funicular.cli.main import main
from funicular.client import FeedClient
from funicular.schemas.errors import UserError
from funicular.training import ranks
from funicular.training.registry import read_training_counts
from funicular.training.rounds import train
from harness.factory import wait_until
from support.mock_feed import TOKEN, serve_mock_feed
from support.training import TrainingHome


@pytest.fixture
def feed(factory, home):
    seeds = [{"question": home.create_problem().statement, "answer": "7"} for _ in range(60)]
    return factory.start_feed(factory.write_seeds(*seeds))


def test_trl_on_two_ranks_and_the_train_command_use_a_running_factory(
    factory, feed, guessing_model, two_ranks, tmp_path, monkeypatch, capsys
):
    arguments = guessing_model, FeedClient(home=factory.home), tmp_path / "trl"
    logs = ranks.launch_ranks(None, (0, 1), "support.torch_feed:train_and_resume", *arguments)
    assert [entry["step"] for entry in logs] == [1, 2, 3, 4] and any(entry["grad_norm"] for entry in logs)
    attempts = wait_until(lambda: len(rows := factory.read_rows("attempts")) >= 48 and rows)
    group_sizes = Counter((row["checkpoint"], row["problem_id"]) for row in attempts)
    assert list(group_sizes.values()) == [4] * 12
    assert Counter(label for label, _ in group_sizes) == {f"trainer-step-{step}": 3 for step in range(4)}
    assert fmean(row["verdict"] == "correct" for row in attempts) == pytest.approx(fmean(e["reward"] for e in logs))

    monkeypatch.undo()
    monkeypatch.chdir(factory.directory)
    flags = f"--method grpo --no-lora --rows 24 --learning-rate 2e-3 --set training.tiers=10 --base {guessing_model}"
    assert main(["train", "student", *flags.split(), "--set", "student.max_tokens=10"]) == 0
    checkpoint = json.loads(capsys.readouterr().out)
    assert checkpoint["held_out_rows"] > 0 and checkpoint["score"] == 1
    assert json.loads(checkpoint["metrics"])["reward"] > 0.7
    wait_until(lambda: len(factory.read_rows("attempts")) == 48 + 24 * 8)
    paths = [*(tmp_path / "trl").rglob("*"), *(factory.home / "checkpoints").rglob("*")]
    assert not [path for path in paths if path.is_file() and feed.token.encode() in path.read_bytes()]


def test_rounds_resume_without_draining_the_feed_and_continue_its_steps(tiny_model, tmp_path, monkeypatch):
    home = TrainingHome(tmp_path, "trainer")
    options = {"method": "grpo", "promote": "always", "rows": 5, "tiers": (4,), "save_steps": 1}
    with pytest.raises(UserError, match="--base"):
        train("student", home.create_settings(**options))
    settings = home.create_settings(student_base=tiny_model, **options)
    with pytest.raises(UserError, match="no feed is running"):
        train("student", settings)

    with serve_mock_feed() as feed:
        monkeypatch.setenv("FUNICULAR_FEED_URL", feed.url)
        monkeypatch.setenv("FUNICULAR_FEED_TOKEN", TOKEN)
        feed.failures = [200] * 4 + [400]  # the third sample
        with pytest.raises(UserError, match="HTTP 400"):
            train("student", settings)
        checkpoints = [train("student", settings) for _ in range(2)]
    assert feed.sample_counts == [2] * 6
    assert [body["step"] for body in feed.reports.values()] == list(range(6))
    assert [rollout["id"] for rollout in feed.list_rollouts()] == [f"p{index // 8}" for index in range(96)]
    assert [checkpoint.rows for checkpoint in checkpoints] == [6, 6]
    assert read_training_counts(checkpoints[1]).keys() == {f"p{index}" for index in range(12)}

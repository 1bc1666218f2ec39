import json
from dataclasses import replace

import pytest

from funicular.cli import task_problems
from funicular.cli.main import main
from funicular.processors.exact.tasks import reasoning_gym_tasks
from funicular.processors.exact.tasks.registry import select_tasks
from funicular.processors.ranker import parse_seed
from funicular.streams.operations.seed_loading import read_seeds


@pytest.fixture
def run_command(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_main(*args):
        assert main(list(args)) == 0
        return capfd.readouterr().out

    return run_main


def test_output_is_deterministic_and_is_a_seed_file(run_command, tmp_path):
    args = ("generate", "switch_settings", "factorial_valuation", "--complexity", "4", "--count", "3")
    output = run_command(*args)
    assert output == run_command(*args) != run_command(*args, "--seed", "1")
    rows = [json.loads(line) for line in output.splitlines()]
    assert len({row["id"] for row in rows}) == 6

    (tmp_path / "seeds.jsonl").write_text(output)
    seeds = list(read_seeds(tmp_path / "seeds.jsonl"))
    assert [seed.checker for seed in seeds] == [row["checker"] for row in rows]  # `eval` does not parse its seeds
    assert [(seed.task, seed.complexity) for seed in map(parse_seed, seeds)] == [(row["task"], 4) for row in rows]


def test_group_skips_a_task_with_a_lower_maximum_complexity(run_command, capfd, monkeypatch):
    first_task, second_task = select_tasks(["switch_settings", "factorial_valuation"])
    monkeypatch.setattr(task_problems, "select_tasks", lambda _: [replace(first_task, max_complexity=3), second_task])
    assert json.loads(run_command("generate", "all", "--complexity", "4", "--count", "1"))["task"] == second_task.name
    assert main(["generate", "all", first_task.name, "--complexity", "4"]) == 2
    assert "from 0 to 3 for switch_settings" in capfd.readouterr().err


def test_tasks_are_listed_as_json_lines(run_command):
    rows = [json.loads(line) for line in run_command("tasks", "--json").splitlines()]
    expected = ("switch_settings", "discrete_mathematics", "builtin")
    assert expected in [(row["name"], row["subject"], row["source"]) for row in rows]


@pytest.mark.parametrize(
    ("args", "expected_message"),
    [
        ("generate no_such_task", "there is no task"),
        ("generate switch_settings --complexity 101", "from 0 to 100"),
        ("generate switch_settings --complexity -1", "from 0 to 100"),
        ("generate switch_settings --count 0", "at least 1"),
        ("generate reasoning-gym", "0.2.0 is installed"),
    ],
)
def test_invalid_argument_is_refused(args, expected_message, capfd, monkeypatch):
    monkeypatch.setattr(reasoning_gym_tasks, "_get_installed_version", lambda: "0.2.0")
    assert main(args.split()) == 2
    assert expected_message in capfd.readouterr().err

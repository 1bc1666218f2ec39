"""`funicular eval` on contaminated problems, with a simulated student that always answers correctly."""

import json
from datetime import UTC, datetime

import pytest

from funicular.cli.main import main
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.checkpoints import CheckpointRow
from funicular.schemas.problem import Problem
from funicular.training import registry
from support.lake import write_problems
from support.rows import create_child

FERRY_TEMPLATE = "A ferry carries {} cars on each of its {} crossings. How many cars does it carry in a day?"
BAKER_TEMPLATE = "A baker fills {} trays with {} rolls each before sunrise. How many rolls does the baker make?"
CLEAN_STATEMENT = "Find the number of primes that lie below eighteen."


@pytest.fixture
def student():
    with SimulatedServer(lambda *_: "The answer is 7.") as server:
        yield server


def test_problems_with_trained_copies_or_descendants_are_scored_separately(home, student, capsys):
    copy = Problem.create_seed(FERRY_TEMPLATE.format(12, 5), "60").with_difficulty(1)
    parent = Problem.create_seed(BAKER_TEMPLATE.format(3, 8), "24").with_difficulty(1)
    grandchild = create_child(create_child(parent))
    write_problems(home.lake, copy, parent, create_child(parent), grandchild)
    checkpoint_directory = home.directory / "student-001"
    checkpoint_directory.mkdir()
    (checkpoint_directory / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": "simulated"}))
    (checkpoint_directory / registry.TRAINED_ROWS_FILE).write_text(json.dumps({copy.id: 1, grandchild.id: 1}))
    fields = {"path": str(checkpoint_directory), "round": 1, "base": "simulated", "created_at": datetime.now(UTC)}
    home.lake.append_rows("checkpoints", [CheckpointRow(id="student-001", kind="student", promoted=False, **fields)])
    contaminated_statements = FERRY_TEMPLATE.format(30, 4), FERRY_TEMPLATE.format(2, 9), BAKER_TEMPLATE.format(5, 6)
    path = home.write_seed_file("test.jsonl", *contaminated_statements, CLEAN_STATEMENT)

    def count_problems_by_group(checkpoint):
        assert home.run_command("eval", path, "--student", student.url, "--checkpoint", checkpoint, "--json") == 0
        return {line["group"]: line["problems"] for line in map(json.loads, capsys.readouterr().out.splitlines())}

    assert count_problems_by_group("1") == {"all": 1, "contaminated": 3}
    assert home.read_ids() == []
    assert count_problems_by_group("1") == {"all": 1, "contaminated": 3}  # now read from `quarantine`
    assert count_problems_by_group("base") == {"all": 4}


def test_lake_is_created_only_in_default_home_or_empty_directory(home, student, monkeypatch):
    monkeypatch.chdir(home.directory)
    command = ["eval", str(home.write_seed_file("test.jsonl", CLEAN_STATEMENT)), "--student", student.url]
    for flags in (["--home", "hmoe"], ["--home", "."], ["--lake", "home/laek"]):  # the typos are deliberate
        assert main([*command, *flags]) == 2
    assert len(list(home.directory.rglob("holdouts"))) == 1 and student.request_count == 0
    (home.directory / "volume").mkdir()
    assert main([*command, "--home", "volume"]) == main(command) == 0
    assert len(list(home.directory.rglob("holdouts"))) == 3

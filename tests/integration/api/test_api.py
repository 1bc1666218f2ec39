"""The Python API: its documented examples, its agreement with the commands, and its errors."""

import json
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from funicular import api
from funicular.cli.main import main
from funicular.infra.lake import Lake
from funicular.infra.lake.writer import LakeWriter
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.problem import Domain
from funicular.schemas.settings.pipeline import OrderSettings
from support.rows import create_curated_event

ROOT = Path(__file__).parents[3]
SEED_FILE = ROOT / "infra" / "starter" / "word_problems.jsonl"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def default_lake():
    lake = Lake(".funicular/lake")
    lake.create_tables()
    events = [create_curated_event(seed) for seed in api.read_seeds(SEED_FILE, limit=3)]
    LakeWriter(lake, OrderSettings()).write_events(events)


def read_printed_problems(capfd):
    return [msgspec.json.decode(line, type=api.Problem) for line in capfd.readouterr().out.splitlines()]


async def test_documented_examples_run_inside_an_event_loop(default_lake):
    namespace = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL):
        exec(example, namespace)
    assert namespace["table"].shape == (3, 3)
    assert api.read_table().sort_by("id").take([0]).num_rows == 1
    with pytest.raises(api.UserError, match="selects no task"):
        api.generate_problems("teacher")


def test_results_equal_those_of_the_commands(capfd):
    assert main(["generate", "geometry", "--complexity", "2", "--seed", "5"]) == 0
    assert api.generate_problems(["geometry"], complexity=2, seed=5) == read_printed_problems(capfd) != []
    assert main(["preview", "reverse", str(SEED_FILE), "--limit", "4", "--draw", "5"]) == 0
    outcomes = api.apply_agent("reverse", api.read_seeds(SEED_FILE, limit=4), seed=5)
    assert [outcome for outcome in outcomes if isinstance(outcome, api.Problem)] == read_printed_problems(capfd) != []


def test_child_can_be_a_parent():
    [problem] = api.generate_problems("geometry")[:1]
    [grandchild] = api.apply_agent("increase", api.apply_agent("increase", [problem]))
    assert (grandchild.root_id, grandchild.depth, grandchild.complexity) == (problem.id, 2, 2)


def test_teacher_setting_selects_the_model_engine():
    with SimulatedServer(lambda *_: "This reply has no problem in it.") as server:
        [outcome] = api.apply_agent("increase", api.read_seeds(SEED_FILE, limit=1), settings={"teacher": server.url})
    assert outcome.reason == "malformed"


def test_code_response_is_graded_by_its_tests():
    program = "def double(x):\n    return 2 * x"
    problem = api.Problem.create_seed("Write double(x).", program, domain=Domain.CODE, tests="assert double(3) == 6")
    assert api.grade_response(problem, f"```python\n{program}\n```") == api.Verdict.CORRECT
    assert api.grade_response(problem, "```python\ndef double(x):\n    return x\n```") == api.Verdict.WRONG


def test_settings_override_the_settings_file(tmp_path):
    Path("funicular.toml").write_text('[seeds]\nstatement_column = "a"\nanswer_column = "b"')
    Path("seeds.jsonl").write_text(json.dumps({"a": "What is 2 + 3?", "b": "4", "c": "5"}))
    assert api.read_seeds("seeds.jsonl", settings={"seeds.answer_column": "c", "home": tmp_path})[0].answer == "5"


def test_invalid_arguments_raise_errors_that_name_the_cause(default_lake):
    for call, message in [
        (lambda: api.read_seeds("absent.csv"), "absent.csv"),
        (lambda: api.read_seeds(SEED_FILE, settings={"seeds.answer": "a"}), "did you mean seeds.answer_column"),
        (lambda: api.apply_agent("harden", []), "no agent 'harden'"),
        (lambda: api.apply_agent("reduce", [], strategy="compose"), "needs the agent increase"),
        (lambda: api.generate_problems("geometry", complexity=-1), "complexity must be from 0"),
        (lambda: api.read_table("problem"), "no table 'problem'"),
        (lambda: api.read_table(columns=["question"]), "no column 'question'"),
        (lambda: api.read_table(settings={"home": "absent"}), "no factory's lake"),
        (lambda: api.read_table(where="question = 1"), "question"),
        (lambda: api.read_table(where="level >"), "level >"),
    ]:
        with pytest.raises(api.UserError, match=message):
            call()


def test_generating_and_grading_import_no_heavy_library():
    program = (
        "import sys; from funicular.api import generate_problems, grade; grade('1', '1'); "
        "print(*{'aiohttp', 'deltalake', 'faust', 'pyarrow'} & sys.modules.keys())"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "\n"

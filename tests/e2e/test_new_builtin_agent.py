"""Follows "Add a built-in agent" in docs/extending.md, in a copy of the source."""

import json
import re
import shutil
from pathlib import Path

import pytest

from funicular.infra.simulation.server import SimulatedServer
from harness.factory import STARTER_SEEDS_DIRECTORY
from harness.teacher import ERROR_FREE_TEACHER

REPOSITORY_ROOT = Path(__file__).parents[2]
PACKAGES = ("cli", "client", "infra", "processors", "schemas", "streams", "training")
SEED_FILE = STARTER_SEEDS_DIRECTORY / "word_problems.jsonl"


@pytest.fixture(autouse=True)
def source_with_new_agent(tmp_path_factory, monkeypatch):
    """Make `funicular` commands run a copy of the source that has one new file and two registration lines."""
    package_directory = tmp_path_factory.mktemp("source") / "funicular"
    for package in PACKAGES:
        shutil.copytree(REPOSITORY_ROOT / package, package_directory / package)
    (package_directory / "__init__.py").touch()  # a regular package takes precedence over the installed one
    monkeypatch.setenv("PYTHONPATH", str(package_directory.parent))

    documentation = (REPOSITORY_ROOT / "docs" / "extending.md").read_text()
    agent_source = re.search(r"## Add a built-in agent.*?```python\n(.*?)```", documentation, re.DOTALL)[1]
    agents_directory = package_directory / "processors" / "agents"
    (agents_directory / "builtin" / "last_digit.py").write_text(agent_source)
    registry_source = (agents_directory / "registry.py").read_text()
    registry_source = registry_source.replace("from .builtin import ", "from .builtin import last_digit, ")
    registry_source = registry_source.replace("diversify.SPEC,", "diversify.SPEC, last_digit.SPEC,")
    (agents_directory / "registry.py").write_text(registry_source)


def preview_children(factory, *flags):
    output = factory.run_command("preview", "last_digit", SEED_FILE, "--limit", 3, *flags).stdout
    return [json.loads(line) for line in output.splitlines()]


def test_agent_is_previewed_on_both_engines(factory):
    assert {(row["agent"], row["engine"]) for row in preview_children(factory)} == {("last_digit", "exact")}
    with SimulatedServer(ERROR_FREE_TEACHER.generate_reply) as server:
        children = preview_children(factory, "--teacher", server.url)
    assert {(row["agent"], row["engine"]) for row in children} == {("last_digit", "model")}


@pytest.mark.parametrize("command", ["preview", "export"])
def test_agent_is_listed_in_help(factory, command):
    assert "last_digit" in factory.run_command(command, "--help").stdout


def test_agent_is_scheduled_stored_and_reported(factory):
    student = factory.start_student(lambda problem: 1.0)
    factory.run_command("run", SEED_FILE, "--student", student.url, "--agents", "last_digit", "--rows", 5)
    rows = factory.read_rows(where="agent = 'last_digit'")
    assert len(rows) >= 5
    assert {row["pool"] for row in rows} == {"validation"}
    assert "last_digit" in factory.run_command("status").stdout
    factory.run_command("audit")

"""Follows "Add a stage" in docs/extending.md on a copy of the source, and runs the resulting factory."""

import json
import re
import shutil
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
PACKAGES = ("cli", "client", "infra", "processors", "schemas", "streams", "training")
MAX_STATEMENT_LENGTH = 250  # as in the documented stage


def read_documented_snippets():
    """Return the new stage's source, its line for topics.py, and its line for topology.py."""
    section = (REPOSITORY / "docs" / "extending.md").read_text().partition("## Add a stage\n")[2].partition("\n## ")[0]
    return re.findall(r"```python\n(.*?)```", section, re.DOTALL)


def insert_line(path, line, before):
    """Insert `line`, indented by one level, before the only occurrence of the text `before`."""
    assert line.count("\n") == 1
    prefix, suffix = path.read_text().split(before)
    path.write_text(f"{prefix}    {line}{before}{suffix}")


def test_stage_with_own_topic_is_added_by_one_file_and_two_lines(factory, tmp_path, monkeypatch):
    package = tmp_path / "source" / "funicular"
    for name in PACKAGES:
        shutil.copytree(REPOSITORY / name, package / name)
    (package / "__init__.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(package.parent))

    stage_source, topic_line, topology_line = read_documented_snippets()
    (package / "streams" / "stages" / "length.py").write_text(stage_source)
    insert_line(package / "schemas" / "topics.py", topic_line, before='    ATTEMPTED = "attempted"\n')
    insert_line(package / "streams" / "topology.py", topology_line, before='    StageSpec(\n        "solve",\n')

    factory.run_command("run", "--student", factory.start_student().url, "--rows", 60)
    assert max(len(row["statement"]) for row in factory.read_rows()) <= MAX_STATEMENT_LENGTH
    assert {row["reason"] for row in factory.read_rows("rejects", "stage = 'length'")} == {"too_large"}
    status = json.loads(factory.run_command("status", "--json").stdout)
    input_topics = {stage["stage"]: stage["partitions"][0]["topic"] for stage in status["stages"]}
    assert (input_topics["length"], input_topics["solve"]) == ("ranked", "short")
    factory.assert_invariants()

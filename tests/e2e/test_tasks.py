"""A factory whose seeds are a built-in construction task and the plug-in task of docs/extending.md."""

import json
import re
from pathlib import Path

DOCS_PATH = Path(__file__).parents[2] / "docs/extending.md"


def test_tasks_move_in_both_directions_and_constructions_stay_out_of_rl_exports(factory, tmp_path, monkeypatch):
    plugin_source = re.search(r"## Add a task.*?```python\n(.*?)```", DOCS_PATH.read_text(), re.DOTALL)[1]
    (tmp_path / "my_tasks.py").write_text(plugin_source)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("FUNICULAR_TEACHING_PLUGINS", "my_tasks:handshakes")
    student = factory.start_student(lambda problem: float(problem.get("complexity", 0) < 2))
    factory.run_command("run", "--tasks", "team_handshakes,switch_settings", "--student", student.url, "--rows", 80)

    rows = {row["id"]: row for row in factory.read_rows()}
    task_rows = [row for row in rows.values() if row["graph"] and row["task"]]
    assert {(row["task"], row["evidence"], bool(row["checker"]), row["route"]) for row in task_rows} == {
        (*labels, route)
        for labels in [("team_handshakes", "claimed", False), ("switch_settings", "constructed", True)]
        for route in ("up", "down")
    }
    assert {"lower_complexity", "higher_complexity"} <= {row["strategy"] for row in task_rows}
    factory.assert_invariants()

    output_path = tmp_path / "rl.jsonl"
    factory.run_command("export", "--format", "rl", "--out", output_path)
    assert not any(rows[json.loads(line)["id"]]["checker"] for line in output_path.read_text().splitlines())
    assert "only its task can check" in (tmp_path / "rl.jsonl.card.md").read_text()

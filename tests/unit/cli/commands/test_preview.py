import json

from funicular.cli.main import main


def test_preview_and_ingest_dry_run_print_json_lines_without_a_broker(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    row = {
        "question": "Ann has 4 pens. She buys 3 more pens. How many pens does Ann have now?",
        "answer": "4+3=7\n#### 7",
    }
    (tmp_path / "seeds.jsonl").write_text(json.dumps(row) + "\nnot json\n")

    assert main(["ingest", "seeds.jsonl", "--dry-run"]) == 0
    stdout, stderr = capfd.readouterr()
    seed = json.loads(stdout)
    assert (seed["answer"], seed["agent"], seed["parent_id"]) == ("7", "seed", None)
    assert "line 2" in stderr

    assert main(["preview", "increase", "seeds.jsonl"]) == 0
    assert json.loads(capfd.readouterr().out)["parent_id"] == seed["id"]
    assert [path.name for path in tmp_path.iterdir()] == ["seeds.jsonl"]

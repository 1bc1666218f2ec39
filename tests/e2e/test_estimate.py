"""`funicular estimate` with a simulated student. benchmarks/estimate.py measures its accuracy."""

import json
import os

from funicular.cli.config.home import open_or_create_lake
from funicular.infra.simulation.encoding import count_tokens
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.problem import Problem
from funicular.schemas.settings import Settings
from harness.factory import STARTER_SEEDS_DIRECTORY, WRONG_RESPONSE, run_funicular


def test_estimate_reports_its_spending_respects_holdouts_and_changes_no_file(tmp_path):
    seed_path = tmp_path / "seeds.jsonl"
    seed_lines = (STARTER_SEEDS_DIRECTORY / "word_problems.jsonl").read_text().splitlines()[:10]
    seed_path.write_text("\n".join(seed_lines))
    held_out_statement = json.loads(seed_lines[0])["question"]
    lake = open_or_create_lake(Settings(home=str(tmp_path / ".funicular")))
    lake.add_holdouts([Problem.create_seed(held_out_statement, "1")])
    modification_times = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    with SimulatedServer(lambda *_: WRONG_RESPONSE) as student:
        result = run_funicular(
            *("estimate", seed_path, "--rows", 500, "--sample-rows", 20, "--student", student.url, "--json"),
            *("--set", "student.prompt_price=1e6", "--set", "student.completion_price=1e6"),
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path)},
        )
    assert result.returncode == 0, result.stderr
    prompts = [body["messages"][-1]["content"] for body in student.request_bodies]
    assert held_out_statement not in prompts
    estimate = json.loads(result.stdout)
    assert estimate["sample"]["tokens"] == student.token_count + sum(map(count_tokens, prompts))
    assert (
        estimate["sample"]["cost"] < estimate["low"]["cost"] < estimate["expected"]["cost"] < estimate["high"]["cost"]
    )
    assert estimate["expected"]["rows"] >= 500 and estimate["expected"]["seed_coverage"] == 1
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == modification_times

"""Runs the examples in docs/tables.md while a factory with a simulated student is writing."""

import json
import re
import signal
from pathlib import Path

from funicular.processors.grader import reward
from harness.factory import wait_until
from support.training import reject_in_review

DOCS_PATH = Path(__file__).parents[2] / "docs/tables.md"


def run_example(heading):
    """Run the first Python block under `heading`, and return its global variables."""
    namespace = {}
    exec(re.search(rf"^## {heading}\n.*?```python\n(.*?)```", DOCS_PATH.read_text(), re.S | re.M)[1], namespace)
    return namespace


def test_polars_duckdb_and_change_feed_read_problems_during_writes(factory, monkeypatch):
    monkeypatch.chdir(factory.directory)
    server = factory.start_student(lambda problem: 0.5, latency=lambda: 0.5)
    process = factory.start_command("run", "--student", server.url)
    wait_until(lambda: factory.count_generated_rows() > 5)
    lake, catch_up = factory.lake, run_example("Incremental reads")["catch_up"]
    replica, observed_row_counts = {}, set()

    def read_ids(version=None):
        return sorted(lake.read_arrow("problems", ["id"], version=version)["id"].to_pylist())

    def count_observed_table_sizes():
        """Check that Polars and DuckDB see a consistent table, and return how many sizes they have seen."""
        initial_count = len(read_ids())
        polars_ids = run_example("Polars")["problems"].select("id").collect()["id"]
        duckdb_count = sum(row_count for _, _, row_count in run_example("DuckDB")["levels"])
        assert initial_count <= len(polars_ids) == polars_ids.n_unique() <= duckdb_count <= len(read_ids())
        observed_row_counts.add(duckdb_count)
        return len(observed_row_counts)

    wait_until(lambda: count_observed_table_sizes() >= 3)
    version = catch_up(replica, 0)
    assert sorted(replica) == read_ids(version)
    export_path = factory.directory / "early.jsonl"
    factory.run_command("export", "--format", "dpo", "--out", export_path, "--version", version)

    lake.compact_table("problems")
    root_id = next(row["root_id"] for row in replica.values() if row["depth"])
    reject_in_review(lake, root_id)
    wait_until(lambda: root_id not in read_ids())
    assert process.poll() is None
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0, factory.log_path.read_text()

    catch_up(replica, version)
    assert sorted(replica) == read_ids()
    factory.run_command("export", "--format", "dpo", "--out", "late.jsonl", "--version", version, "--keep-withdrawn")
    assert Path("late.jsonl").read_bytes() == export_path.read_bytes()
    records = [record for record in map(json.loads, export_path.read_bytes().splitlines()) if record["id"] in replica]
    columns = {
        "answer": [replica[record["id"]]["answer"] for record in records],
        "prompts": [record["prompt"] for record in records],
    }
    assert set(reward([record["chosen"] for record in records], **columns)) == {1.0}
    assert set(reward([record["rejected"] for record in records], **columns)) == {0.0}

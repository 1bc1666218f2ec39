"""A factory whose home is a small tmpfs. The student is simulated."""

import json
import os
import shutil
import subprocess
import time
import uuid

import pytest

from funicular.infra.lake.metadata import MetadataDirectory
from funicular.infra.lake.retention import RETENTION_DIRECTORY, read_retention_hours
from funicular.infra.simulation.server import SimulatedServer
from harness.disk_filler import fill_file_system
from harness.factory import STARTER_SEEDS_DIRECTORY, WRONG_RESPONSE, FactoryDriver, wait_until


@pytest.fixture
def small_factory(tmp_path):
    with FactoryDriver(tmp_path) as factory:
        factory.home.mkdir()
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", factory.home]).returncode:
            pytest.skip("mounting a tmpfs requires root")
        factory.callback(subprocess.run, ["umount", "--lazy", factory.home])
        yield factory


def test_run_stops_with_one_message_and_resumes_with_automatic_vacuum(small_factory):
    factory, filler_path = small_factory, small_factory.home / "filler"
    student = factory.enter_context(SimulatedServer(lambda *_: WRONG_RESPONSE, latency=lambda: 0.2))
    flags = ("--student", student.url, "--set", "student.concurrency=8")
    run = factory.start_command("run", STARTER_SEEDS_DIRECTORY / "word_problems.jsonl", *flags)
    stored_rows = wait_until(factory.read_rows)

    fill_file_system(filler_path)
    assert shutil.disk_usage(factory.home).free < 1e6
    # The timeout is shorter than every retry timeout. The factory frees some space while it stops.
    wait_until(lambda: fill_file_system(filler_path) or run.poll() is not None, timeout=55)
    fill_file_system(filler_path)
    log_text = factory.log_path.read_text()
    assert run.returncode == 1
    assert log_text.count("disk full") == 1 and "Traceback" not in log_text and "failed" not in log_text, log_text
    assert f"funicular: disk full: {factory.home}" in log_text
    status_text = factory.run_command("status").stdout
    assert status_text.startswith(f"Stopped: disk full: {factory.home}") and status_text.count("disk full") == 1

    filler_path.unlink()
    status_text = factory.run_command("status", "--check", expected_exit_code=3).stdout
    assert status_text.startswith("Stopped: no worker") and "UTC: disk full" in status_text
    (orphan_path := factory.home / f"lake/problems/part-00000-{uuid.uuid4()}-c000.snappy.parquet").touch()
    os.utime(orphan_path, (time.time() - 30 * 86_400,) * 2)
    MetadataDirectory(factory.lake, RETENTION_DIRECTORY).write_file("last_vacuum", b"0")
    row_count = len(factory.read_rows())
    factory.start_command("run", *flags, "--set", "retention.lake_hours=200")
    wait_until(lambda: len(factory.read_rows()) > row_count and not orphan_path.exists())
    assert read_retention_hours(factory.lake) == 200
    status = json.loads(factory.run_command("status", "--json", "--window", 0.1).stdout)
    assert status["disk_full"] is None
    for usage in status["disk"].values():
        assert 0 < usage["used_bytes"] < usage["free_bytes"] < 210e6
    assert status["disk"]["lake"]["growth_bytes_per_hour"] > 0
    assert {row["id"] for row in stored_rows} <= {row["id"] for row in factory.read_rows()}
    factory.run_command("audit")

"""Homes that released versions wrote, with their tables and broker data. The archives are never regenerated."""

import json
import shutil
import signal
import tarfile
from pathlib import Path

import pytest

from funicular.infra.lake import TABLES
from funicular.infra.locks import lock_file
from funicular.infra.simulation.server import SimulatedServer
from harness.factory import WRONG_RESPONSE, FactoryDriver, wait_until

ARCHIVE_DIRECTORY = Path(__file__).with_name("homes")
# The `checkpoints` table stores absolute paths, so this home is extracted to the directory in which it was written.
INTERRUPTED_HOME_DIRECTORY = Path("/tmp/funicular-b800055")
CHECKPOINT_ID = "student-001-5e8176"


def extract_archive(name, directory):
    with tarfile.open(ARCHIVE_DIRECTORY / name) as archive:
        archive.extractall(directory, filter="data")


def assert_row_counts(factory, **expected_counts):
    assert expected_counts.keys() <= TABLES.keys()
    assert {table: len(list(factory.lake.read_rows(table))) for table in expected_counts} == expected_counts


@pytest.fixture
def interrupted_factory():
    """A home written by commit b800055: one run, one LoRA training round, and a second run killed by SIGKILL."""
    with lock_file(INTERRUPTED_HOME_DIRECTORY.with_suffix(".lock")):
        shutil.rmtree(INTERRUPTED_HOME_DIRECTORY, ignore_errors=True)
        extract_archive("0.1.0-interrupted.tar.xz", INTERRUPTED_HOME_DIRECTORY)
        with FactoryDriver(INTERRUPTED_HOME_DIRECTORY) as factory:
            yield factory
        shutil.rmtree(INTERRUPTED_HOME_DIRECTORY)


def test_stopped_home_keeps_its_rows_and_resumes(tmp_path):
    with FactoryDriver(tmp_path) as factory, SimulatedServer(lambda *_: WRONG_RESPONSE) as student:
        extract_archive("0.1.0.tar.xz", factory.home)
        assert_row_counts(factory, problems=46, attempts=162, diagnoses=46, rejects=8, reviews=1, seeds=11, holdouts=1)

        # One seed is still in the `seeds` topic. A run with `--rows` could reach its limit and leave it there.
        worker = factory.start_command("run", "--student", student.url, "--teacher", "exact")
        wait_until(lambda: len(factory.read_rows(where="depth = 0")) == 11 and factory.count_generated_rows() >= 150)
        worker.send_signal(signal.SIGINT)
        assert worker.wait(120) == 0, factory.log_path.read_text()
        status = json.loads(factory.run_command("status", "--json").stdout)
        assert status["dead"] == 1  # the archive has one dead letter
        factory.assert_invariants()


@pytest.mark.usefixtures("limit_model_threads")
def test_interrupted_home_finishes_pending_events_with_its_checkpoint(interrupted_factory):
    factory = interrupted_factory
    assert_row_counts(factory, problems=265, attempts=557, diagnoses=277, rejects=174, checkpoints=1, seeds=12)
    stages = json.loads(factory.run_command("status", "--json").stdout)["stages"]
    assert {stage["stage"] for stage in stages if stage["lag"]} >= {"steer", "down", "solve", "sink"}
    stored_ids = {row["id"] for row in factory.read_rows()}

    factory.run_command("run", "--rows", 400)
    new_rows = [row for row in factory.read_rows() if row["id"] not in stored_ids]
    assert len(factory.read_rows()) == len(stored_ids) + len(new_rows) >= 412
    assert {row["checkpoint"] for row in new_rows} == {CHECKPOINT_ID}
    factory.assert_invariants()  # the audit accounts for every event that was pending

    checkpoint = json.loads(factory.run_command("train", "student", "--promote", "always", "--rows", 16).stdout)
    assert (checkpoint["round"], checkpoint["parent_id"]) == (2, CHECKPOINT_ID)

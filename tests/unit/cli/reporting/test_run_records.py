from pathlib import Path

import pytest

from funicular.cli.reporting.run_records import RunRecords
from funicular.schemas.settings import Settings
from funicular.streams.monitoring.status import StageState


@pytest.fixture
def records(lake, tmp_path):
    return RunRecords(lake, Settings(home=str(tmp_path)))


def test_failure_is_reported_until_the_next_run_starts(records):
    assert records.read_failure(StageState.STOPPED) is None
    records.record_exit("the server\n\x1b failed")
    assert records.read_failure(StageState.STALLED).error == "the server failed"
    records.record_start()
    assert records.read_failure(StageState.WORKING) is None
    records.record_exit(None)
    assert records.read_failure(StageState.STOPPED) is None


def test_killed_run_is_a_failure_without_an_error(records):
    records.record_start()
    assert records.read_failure(StageState.STOPPED).error is None


def test_lake_failure_is_reported_after_the_lake_recovers(records, lake, tmp_path):
    records.record_start()
    directory = Path(lake.uri)
    moved_directory = directory.rename(tmp_path / "moved")
    directory.touch()
    records.record_exit("the lake failed")
    directory.unlink()
    moved_directory.rename(directory)
    assert records.read_failure(StageState.STOPPED).error == "the lake failed"

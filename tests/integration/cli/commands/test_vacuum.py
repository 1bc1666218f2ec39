"""A version pinned with `vacuum --keep-version` is retained by later vacuums, from any home."""

from pathlib import Path

import pytest

from funicular.cli.main import main
from support.lake import write_problems
from support.rows import create_seed


@pytest.fixture
def run_vacuum(lake, tmp_path):
    """A function that runs the command from a home that does not exist, and returns its exit code."""
    location_flags = ["--lake", lake.uri, "--home", str(tmp_path / "absent")]
    return lambda *flags: main(["vacuum", "--keep-hours", "0", *map(str, flags), *location_flags])


@pytest.fixture
def old_version(lake):
    """A version of `problems` whose files the newest version does not need."""
    for number in range(2):
        write_problems(lake, create_seed(number))
    version = lake.get_version("problems")
    lake.compact_table("problems")
    return version


def count_data_files(lake):
    return len(list(Path(lake.get_table_uri("problems")).glob("*.parquet")))


def test_pinned_version_is_retained_until_released(lake, run_vacuum, old_version, capsys):
    assert run_vacuum("--keep-version", old_version) == 0
    assert run_vacuum("--release-version", old_version, "--dry-run") == 0
    capsys.readouterr()
    assert run_vacuum() == 0
    assert f"retaining versions {old_version}" in capsys.readouterr().out
    assert len(lake.read_arrow("problems", version=old_version)) == 2
    assert run_vacuum("--release-version", old_version) == 0
    assert count_data_files(lake) == 1


def test_dry_run_and_invalid_flags_pin_nothing(lake, run_vacuum, old_version, capsys):
    assert run_vacuum("--keep-version", old_version, "--dry-run") == 0
    for invalid_flags, expected_message in (
        (("--keep-version", 99), "cannot retain version 99"),
        (("--release-version", old_version), "named by both"),
        (("--release-version", 0), "cannot release version 0"),
    ):
        assert run_vacuum("--keep-version", old_version, *invalid_flags) == 2
        assert expected_message in capsys.readouterr().err
    assert run_vacuum() == 0
    assert count_data_files(lake) == 1

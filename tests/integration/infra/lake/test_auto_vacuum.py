"""The automatic vacuum, on real Delta tables whose files are backdated."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest

from funicular.cli.main import main
from funicular.infra.lake import Lake, auto_vacuum, client
from funicular.infra.lake.auto_vacuum import is_vacuum_due, run_automatic_vacuum, run_vacuum_process
from funicular.infra.lake.disk_history import DiskHistory, Store, measure_small_lake
from funicular.infra.lake.retention import read_retention_hours, record_used_version
from funicular.schemas.errors import UserError
from support.lake import backdate_problems, write_problems
from support.rows import create_seed


def append_and_compact(lake, create_checkpoint=False):
    """Add two rows and compact. Return the last version that needs the uncompacted files."""
    for _ in range(2):
        write_problems(lake, create_seed(lake.get_version("problems")))
    version = lake.get_version("problems")
    lake.compact_table("problems")
    if create_checkpoint:
        lake.open_table("problems").create_checkpoint()
    return version


def is_readable(lake, version):
    try:
        return len(lake.read_arrow("problems", version=version)) > 0
    except UserError:
        return False


def run_vacuum_command(lake, *flags):
    return main(["vacuum", *map(str, flags), "--lake", lake.uri, "--home", f"{lake.uri}/absent"])


async def test_only_expired_unpinned_and_unused_versions_are_deleted(lake, capsys):
    expired_version, pinned_version, used_version = (append_and_compact(lake) for _ in range(3))
    assert run_vacuum_command(lake, "--keep-version", pinned_version, "--pin-only") == 0
    record_used_version(lake, used_version)
    (user_file := Path(lake.get_table_uri("problems"), "sample.parquet")).touch()
    backdate_problems(lake, 2)
    first_recent_version = lake.get_version("problems") + 1
    append_and_compact(lake)
    backdate_problems(lake, 6)
    append_and_compact(lake, create_checkpoint=True)  # drops the removal times that are older than a week
    newest_version = lake.get_version("problems")

    assert not is_vacuum_due(lake)
    await run_vacuum_process(lake)
    assert user_file.exists() and not is_readable(lake, expired_version)
    versions = (pinned_version, used_version, *range(first_recent_version - 1, newest_version + 1))
    assert all(is_readable(lake, version) for version in versions)
    table = lake.open_table("problems")
    assert table.version() == newest_version
    assert len(pa.table(table.load_cdf(starting_version=first_recent_version))) == 4
    assert DiskHistory(lake, Store.LAKE).read_samples()[-1].byte_count == measure_small_lake(lake)

    assert run_vacuum_command(lake, "--keep-version", expired_version) == 2
    assert "a vacuum" in capsys.readouterr().err
    assert run_vacuum_command(lake) == 0
    assert is_readable(lake, pinned_version) and not is_readable(lake, used_version)


def test_history_from_the_first_release_is_deleted_only_by_the_command(tmp_path, monkeypatch):
    monkeypatch.delitem(client._TABLE_PROPERTIES, client.AUTO_VACUUM_KEY)
    lake = Lake(str(tmp_path))
    lake.create_tables()
    old_version = append_and_compact(lake)
    backdate_problems(lake, 30)
    run_automatic_vacuum(lake)
    new_version = append_and_compact(lake)
    backdate_problems(lake, 30)
    lake.open_table("problems").create_checkpoint()
    run_automatic_vacuum(lake)
    assert all(is_readable(lake, version) for version in range(1, old_version + 2))
    assert not is_readable(lake, new_version)
    assert run_vacuum_command(lake) == 0
    assert not is_readable(lake, old_version) and len(lake.read_arrow("problems")) == 4


def test_longer_period_of_the_command_applies_to_automatic_vacuums(lake):
    version = append_and_compact(lake)
    backdate_problems(lake, 20)
    assert run_vacuum_command(lake, "--keep-hours", 30 * 24) == 0
    run_automatic_vacuum(lake)
    assert is_readable(lake, version)
    assert run_vacuum_command(lake, "--keep-hours", 0) == 0
    assert read_retention_hours(lake) == 30 * 24


def test_redundant_log_checkpoints_outlive_open_readers(lake):
    versions = [append_and_compact(lake, create_checkpoint=True) for _ in range(2)]
    backdate_problems(lake, 2)
    open_table = lake.open_table("problems")
    append_and_compact(lake, create_checkpoint=True)
    run_automatic_vacuum(lake)
    assert len(list(Path(lake.get_table_uri("problems")).glob("_delta_log/*.parquet"))) == 2
    assert len(pa.table(open_table.scan())) == 4
    assert all(is_readable(lake, version) for version in versions)


def test_concurrent_commits_and_vacuums_lose_no_rows(lake):
    expired_version = append_and_compact(lake)
    backdate_problems(lake, 8)
    with ThreadPoolExecutor() as pool:
        write_future = pool.submit(lambda: [append_and_compact(lake) for _ in range(3)])
        while not write_future.done():
            list(pool.map(run_automatic_vacuum, [lake, lake]))
    assert all(is_readable(lake, version) for version in write_future.result())
    assert not is_readable(lake, expired_version) and len(lake.read_arrow("problems")) == 8


def test_clock_ahead_of_the_storage_deletes_nothing(lake, monkeypatch):
    version, future_time = append_and_compact(lake), time.time() + 30 * 86_400
    monkeypatch.setattr(auto_vacuum.time, "time", lambda: future_time)
    assert is_vacuum_due(lake)
    with pytest.raises(UserError, match="ahead of the lake's storage"):
        run_automatic_vacuum(lake)
    assert is_readable(lake, version)

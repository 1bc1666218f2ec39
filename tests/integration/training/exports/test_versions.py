"""A version's export is reproducible while the lake grows, and vacuum deletes only unretained versions."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from funicular.infra.lake import Lake
from funicular.infra.lake.retention import read_used_versions
from funicular.infra.lake.vacuum import vacuum_tables
from funicular.infra.lake.withdrawal import delete_rejected_problems
from funicular.schemas.checkpoints import CheckpointRow
from funicular.schemas.events import RejectedEvent
from funicular.schemas.outcomes import Attempt, Rejection, RejectionReason, Verdict
from funicular.schemas.problem import Route
from funicular.schemas.settings import TrainingSettings
from funicular.training.exports.formats import FORMATS
from funicular.training.plan import RoundData, RoundPlan
from support.lake import backdate_problems
from support.rows import create_child, create_curated_event, create_seed
from support.training import reject_in_review

COMPACTED_TABLES = ("problems", "attempts", "diagnoses", "rejects")


def append_and_compact(exporter, first_number):
    """Commit three seeds and compact the table. Return the last version that needs the uncompacted files."""
    version = [exporter.write_rows(create_seed(number)) for number in range(first_number, first_number + 3)][-1]
    exporter.lake.compact_table("problems")
    return version


def record_trained_version(lake, version):
    row = CheckpointRow(
        id="student-1", kind="student", path=None, promoted=False, table_version=version, created_at=datetime.now(UTC)
    )
    lake.append_rows("checkpoints", [row])


def list_files(lake):
    return {path for path in Path(lake.uri).rglob("*") if path.is_file() and path.parent.name != "disk_usage"}


def test_export_is_identical_after_appends_retests_compaction_vacuum_and_relocation(exporter):
    roots = [create_seed(number, solution="It is 1.") for number in range(6)]
    children = [create_child(root, "increase") for root in roots]
    attempts = tuple(Attempt(response=f"It is {number}.", verdict=Verdict.WRONG) for number in range(2, 6))
    for root, problem in zip(roots, children, strict=True):
        version = exporter.write_rows(
            create_curated_event(root, Route.UP), replace(create_curated_event(problem), attempts=attempts)
        )

    def export_all_formats(*flags):
        for format_name in FORMATS:
            exporter.export_file(format_name, *flags, name=f"{format_name}.jsonl")
        directory = exporter.export_file("dpo", *flags, name="dpo.parquet").parent
        return {path.name: path.read_bytes() for path in directory.iterdir()}

    original_files = export_all_formats()
    rejected_event = RejectedEvent.from_problem(
        create_child(children[0], "increase"), "rank", Rejection(RejectionReason.WRONG_DIRECTION)
    )
    retests = [create_curated_event(problem, checkpoint="student-1", retest=True) for problem in roots + children]
    exporter.write_rows(*retests, replace(rejected_event, chain_end="easier"))
    assert export_all_formats("--version", version) == original_files

    exporter.write_rows(create_child(children[1], "increase"))
    for name in COMPACTED_TABLES:
        exporter.lake.compact_table(name)
    assert exporter.run_command("vacuum", "--keep-hours", 0, "--keep-version", version) == 0
    exporter.lake = Lake(shutil.copytree(exporter.lake.uri, f"{exporter.directory}/moved", copy_function=shutil.copy))
    assert export_all_formats("--version", version) == original_files
    assert all(content != original_files[name] for name, content in export_all_formats().items())


def test_vacuum_retains_versions_of_finished_and_unfinished_rounds(exporter, capsys):
    trained_version, planned_version, unretained_version = (
        append_and_compact(exporter, first_number) for first_number in (0, 10, 20)
    )
    record_trained_version(exporter.lake, trained_version)
    work_directory = exporter.directory / "home/checkpoints/student.unfinished"
    work_directory.mkdir(parents=True)
    batch, settings = RoundData(rows=[], held_out=[]), TrainingSettings()
    plan = RoundPlan(
        id="",
        round=2,
        base="",
        parent=None,
        table_version=planned_version,
        table_rows=6,
        settings=settings,
        batch=batch,
    )
    (work_directory / "plan.json").write_bytes(msgspec.json.encode(plan))

    original_files = list_files(exporter.lake)
    assert exporter.run_command("vacuum") == exporter.run_command("vacuum", "--keep-hours", 0, "--dry-run") == 0
    assert list_files(exporter.lake) == original_files
    assert exporter.run_command("vacuum", "--keep-hours", 0) == 0
    # The three uncompacted files of the unretained version, and the compacted file that preceded them.
    assert len(original_files - list_files(exporter.lake)) == 4
    assert f"retaining versions {trained_version}, {planned_version}" in capsys.readouterr().out

    assert len(exporter.export_ids("rl", "--version", trained_version)) == 3
    assert len(exporter.export_ids("rl", "--version", planned_version)) == 6
    assert len(exporter.export_ids("rl")) == 9
    assert read_used_versions(exporter.lake) == {trained_version, planned_version, unretained_version + 1}
    export_args = "export", "--format", "rl", "--out", exporter.directory / "a.jsonl", "--version", unretained_version
    assert exporter.run_command(*export_args) == 2
    assert f"a vacuum has deleted data files of version {unretained_version}" in capsys.readouterr().err
    assert not any(result.file_count for result in vacuum_tables(exporter.lake, 0, [planned_version]))


def test_trained_version_stays_readable_after_withdrawal_and_vacuum(exporter):
    version = exporter.write_rows(create_seed(), create_seed(1))
    record_trained_version(exporter.lake, version)
    reject_in_review(exporter.lake, create_seed().id)
    delete_rejected_problems(exporter.lake)
    vacuum_tables(exporter.lake, 0)
    assert len(exporter.lake.read_arrow("problems", version=version)) == 2
    assert exporter.export_ids("rl", "--version", version) == {create_seed(1).id}


def test_uncommitted_file_is_deleted_only_after_one_week(exporter):
    exporter.write_rows(create_seed())
    uncommitted_path = Path(exporter.lake.get_table_uri("problems"), "part-stray.parquet")
    uncommitted_path.write_bytes(b"half written")
    vacuum_tables(exporter.lake, 0)
    assert uncommitted_path.exists()
    backdate_problems(exporter.lake, 8)
    vacuum_tables(exporter.lake, 0)
    assert not uncommitted_path.exists()


def test_long_retention_keeps_versions_whose_tombstones_have_expired(exporter):
    version = [exporter.write_rows(create_seed(number)) for number in range(3)][-1]
    backdate_problems(exporter.lake, 30)
    exporter.lake.compact_table("problems")
    backdate_problems(exporter.lake, 10)
    exporter.lake.open_table("problems").create_checkpoint()
    vacuum_tables(exporter.lake, 20 * 24)
    assert len(exporter.lake.read_arrow("problems", version=version)) == 3
    assert vacuum_tables(exporter.lake)[-1].file_count >= 3


def test_only_vacuum_truncates_delta_log_and_trained_version_stays_readable(exporter, capsys):
    for number in range(8):
        if exporter.write_rows(create_seed(number)) % 2 == 0:
            exporter.lake.open_table("problems").create_checkpoint()
    record_trained_version(exporter.lake, 5)
    backdate_problems(exporter.lake, 40)
    table, row = exporter.lake.open_table("problems"), next(exporter.lake.read_rows("problems"))
    for number in range(8, 102):  # passes version 100, at which deltalake would delete expired log entries
        exporter.lake.append_rows(table, [replace(row, id=str(number))])
    assert len(exporter.lake.read_arrow("problems", version=1)) == 1

    vacuum_tables(exporter.lake)
    log_directory = Path(exporter.lake.get_table_uri("problems"), "_delta_log")
    assert min(int(path.stem) for path in log_directory.glob("*.json")) == 4
    assert sorted(int(path.name[:20]) for path in log_directory.glob("*.parquet"))[:2] == [4, 8]
    assert [len(exporter.lake.read_arrow("problems", version=version)) for version in (5, 8, None)] == [5, 8, 102]
    assert not any(result.file_count for result in vacuum_tables(exporter.lake, 60 * 24))
    assert (
        exporter.run_command("export", "--format", "rl", "--out", exporter.directory / "a.jsonl", "--version", 2) == 2
    )
    assert "a vacuum; use a later one" in capsys.readouterr().err


def test_vacuum_during_writes_loses_no_rows(exporter):
    def write_and_compact():
        for number in range(20):
            exporter.write_rows(create_seed(number))
            if number % 5 == 4:
                exporter.lake.compact_table("problems")
                exporter.lake.compact_table("attempts")

    deleted_file_count = 0
    with ThreadPoolExecutor() as pool:
        write_future = pool.submit(write_and_compact)
        while not write_future.done():
            deleted_file_count += sum(result.file_count for result in vacuum_tables(exporter.lake, 0))
            time.sleep(0.01)
        write_future.result()
    assert deleted_file_count
    assert [len(list(exporter.lake.read_rows(name))) for name in ("problems", "attempts")] == [20, 40]


@pytest.mark.parametrize(
    ("flags", "expected_message"), [("--keep-hours=-1", "from 0 to"), ("--keep-version=7", "versions 0 to")]
)
def test_invalid_vacuum_flags_exit_2(exporter, capsys, flags, expected_message):
    assert exporter.run_command("vacuum", flags) == 2
    assert expected_message in capsys.readouterr().err

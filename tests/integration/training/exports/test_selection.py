import json

import pytest
from msgspec.structs import replace

from funicular.schemas.problem import Evidence, Pool, Problem, Route, Subject
from funicular.training.exports.formats import FORMATS
from funicular.training.splits import is_held_out
from support.checkpoints import record_fake_checkpoint
from support.rows import create_child, create_curated_event, create_seed
from support.training import reject_in_review


def test_filter_flags_select_matching_rows(exporter):
    root = create_seed()
    easy_child = create_child(root, subject=Subject.ALGEBRA)
    hard_child = create_child(root, "increase", subject=Subject.GEOMETRY, evidence=Evidence.EXECUTED)
    hard_child = replace(hard_child.with_difficulty(4.5), engine="model")
    ungraded_child = create_child(root, "reverse")
    exporter.write_rows(
        root,
        easy_child,
        create_curated_event(hard_child, Route.UP),
        create_curated_event(ungraded_child, Route.UNKNOWN),
    )
    for flags, expected_problems in {
        "": [root, easy_child, hard_child, ungraded_child],
        "--subject algebra,geometry": [easy_child, hard_child],
        "--subject algebra --subject geometry --max-level 4": [easy_child],
        "--min-level 5": [hard_child],
        "--min-pass-rate 0.5 --attempts 2": [hard_child],
        "--max-pass-rate 1 --attempts 2": [root, easy_child, hard_child],
        "--evidence given,executed": [root, hard_child],
        "--pool train": [easy_child, ungraded_child],
        "--engine exact --agents reverse,increase": [ungraded_child],
        "--no-seeds --domain math": [easy_child, hard_child, ungraded_child],
    }.items():
        assert exporter.export_ids("rl", *flags.split()) == {problem.id for problem in expected_problems}, flags


def test_pool_and_pass_rate_are_newest_at_exported_version(exporter):
    old_version = exporter.write_rows(create_seed())
    passed_retest = create_curated_event(create_seed(), Route.UP, "student-1", retest=True)
    record_fake_checkpoint(exporter.lake, "student-1", "base")
    exporter.write_rows(
        replace(passed_retest, diagnosis=replace(passed_retest.diagnosis, pool=Pool.RETIRED)), create_seed(1)
    )
    assert exporter.export_ids("rl", "--pool", "retired", "--min-pass-rate", 1, "--attempts", 2) == {create_seed().id}
    flags = "--pool validation --max-pass-rate 0 --attempts 2"
    assert exporter.export_ids("rl", *flags.split(), "--version", old_version) == {create_seed().id}


def test_split_is_by_family_and_matches_training_split(exporter):
    roots = [create_seed(number) for number in range(40)]
    exporter.write_rows(*roots, *map(create_child, roots))
    train_records, test_records = (
        exporter.export_records("rl", "--split", split, "--test-share", 0.3) for split in ("train", "test")
    )
    assert len(train_records) + len(test_records) == 80
    assert {is_held_out(record["root_id"], 0.3) for record in train_records} == {False}
    assert {is_held_out(record["root_id"], 0.3) for record in test_records} == {True}


@pytest.mark.parametrize("format_name", FORMATS)
def test_default_split_excludes_test_families(exporter, format_name):
    roots = [create_seed(number, solution="The answer is 1.") for number in range(40)]
    exporter.write_rows(*roots, *(create_child(root, "increase") for root in roots))
    test_records = exporter.export_records(format_name, "--split", "test")
    test_families = {record.get("extra_info", record)["root_id"] for record in test_records}
    path = exporter.directory / "default.jsonl"
    assert exporter.run_command("export", "--format", format_name, "--out", path) == 0
    records = map(json.loads, path.read_bytes().splitlines())
    families = {record.get("extra_info", record)["root_id"] for record in records}
    assert test_families and families == {root.id for root in roots} - test_families


def test_later_holdout_excludes_copies_and_descendants_from_old_versions(exporter):
    template = "A ferry carries {} cars on each of its {} crossings. How many cars does it carry in a day?"
    holdout_copy = Problem.create_seed(template.format(12, 5), "60").with_difficulty(1)
    version = exporter.write_rows(
        holdout_copy, create_child(holdout_copy), create_child(create_child(holdout_copy)), create_seed()
    )
    exporter.lake.add_holdouts([Problem.create_seed(template.format(30, 4), "", source="test.jsonl, line 1")])
    assert exporter.export_ids("rl", "--version", version, "--keep-withdrawn") == {create_seed().id}


def test_withdrawn_problem_is_omitted_unless_keep_withdrawn_is_set(exporter):
    root = create_seed()
    version = exporter.write_rows(
        root, create_child(root), create_child(create_child(root)), create_child(root, number=1)
    )
    original_bytes = exporter.export_file("rl").read_bytes()
    reject_in_review(exporter.lake, create_child(root).id)
    # No sink has deleted the rejected problem yet.
    assert exporter.export_ids("rl") == {root.id, create_child(root, number=1).id}
    assert exporter.export_file("rl", "--version", version, "--keep-withdrawn").read_bytes() == original_bytes


def test_empty_export_reports_reasons_and_keeps_existing_file(exporter, capsys):
    exporter.write_rows(create_seed(), create_child(create_seed()))
    path = exporter.export_file("sft")
    original_files = {file: file.read_bytes() for file in path.parent.iterdir()}
    assert exporter.run_command("export", "--format", "sft", "--out", path, "--agents", "seed") == 2
    message = capsys.readouterr().err
    assert all(part in message for part in ("nothing to export", "filtered by agent: 1", "no worked solution: 1"))
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == original_files


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        ("--out a.csv", ".jsonl or .parquet"),
        ("--out directory.jsonl", "not a regular file"),
        ("--out file/a.jsonl", "cannot write"),
        ("--out s3://bucket/a.jsonl", "local path"),
        ("--version 9", "versions 0 to 1"),
        ("--version 0", "has 0 rows"),
        ("--min-level 4 --max-level 2", "no row could match"),
        ("--min-pass-rate 50", "from 0 to 1"),
        ("--max-pass-rate nan", "from 0 to 1"),
        ("--split all --test-share 0.2", "--split"),
        ("--measured-only", "need --min-pass-rate"),
        ("--min-pass-rate 0.2 --attempts 0", "at least 1"),
    ],
)
def test_invalid_flags_exit_2_and_leave_no_file(exporter, capsys, monkeypatch, flags, expected_message):
    monkeypatch.chdir(exporter.directory)
    (exporter.directory / "directory.jsonl").mkdir()
    (exporter.directory / "file").touch()
    exporter.write_rows(create_seed())
    assert exporter.run_command("export", "--format", "rl", "--out", "a.jsonl", *flags.split()) == 2
    assert expected_message in capsys.readouterr().err
    assert not [*exporter.directory.glob("a.*"), *exporter.directory.glob(".*.tmp")]


def test_unknown_subject_error_lists_valid_subjects(exporter, capsys):
    with pytest.raises(SystemExit, match="2"):
        exporter.run_command("export", "--format", "rl", "--out", "a.jsonl", "--subject", "algbra")
    assert "number_theory" in capsys.readouterr().err

"""Holdouts that are added after their matching rows were stored, and later removed."""

import re
import tarfile
from pathlib import Path
from unittest.mock import Mock

import pytest

from funicular.infra.lake import TABLES, Lake
from funicular.infra.lake.columns import get_arrow_schema
from funicular.infra.lake.withdrawal import delete_rejected_problems
from funicular.infra.lake.writer import LakeWriter
from funicular.schemas.errors import ServiceUnavailableError
from funicular.schemas.events import RejectedEvent, RewriteRequest
from funicular.schemas.outcomes import Rejection, RejectionReason
from funicular.schemas.problem import Engine, Problem
from funicular.schemas.settings.pipeline import OrderSettings
from funicular.streams.caches.exclusion_cache import ExclusionCache
from funicular.streams.operations.holdouts import add_holdouts
from funicular.streams.operations.retry_candidates import create_retry_candidates
from funicular.training.exclusions import load_exclusion_policy
from support.lake import write_problems
from support.rows import create_child, create_curated_event, create_seed
from support.training import reject_in_review

TEMPLATE = "A ferry carries {} cars on each of its {} crossings. How many cars does it carry in a day?"
HOLDOUT_STATEMENT = TEMPLATE.format(30, 4)
HOLDOUT_COPY = Problem.create_seed(TEMPLATE.format(12, 5), "60").with_difficulty(1)
FAMILY = [HOLDOUT_COPY, create_child(HOLDOUT_COPY), create_child(create_child(HOLDOUT_COPY))]
FAMILY_IDS = sorted(problem.id for problem in FAMILY)
REPOSITORY_ROOT = Path(__file__).parents[3]


def test_late_holdout_quarantines_family_and_removal_restores_it(home, capsys):
    write_problems(home.lake, *FAMILY, create_seed())
    original_rows, path = set(home.lake.read_rows("problems")), home.write_seed_file("test.jsonl", HOLDOUT_STATEMENT)
    assert home.run_command("holdout", "add", path) == 0
    assert (home.read_ids(), home.read_ids("quarantine")) == ([create_seed().id], FAMILY_IDS)
    assert home.run_command("holdout", "list") == 0
    assert capsys.readouterr().out == "1\ttest.jsonl\n"

    assert home.run_command("holdout", "remove", path) == 0
    assert set(home.lake.read_rows("problems")) == original_rows
    assert home.read_ids("quarantine") == home.read_ids("holdouts") == []
    assert home.run_command("holdout", "remove", path) == 2

    # The documented change feed reader must end with the same rows.
    docs = (REPOSITORY_ROOT / "docs/tables.md").read_text().replace(".funicular/lake", home.lake.uri)
    exec(re.search(r"^## Incremental reads\n.*?```python\n(.*?)```", docs, re.S | re.M)[1], namespace := {})
    namespace["catch_up"](replica := {}, 0)
    assert sorted(replica) == home.read_ids()


def test_removing_one_file_keeps_holdouts_of_other_files(home):
    write_problems(home.lake, *FAMILY, create_seed())
    same_name_path = home.write_seed_file(
        "other/extra.jsonl", "Name the capital of the country that borders only Spain."
    )
    extra_path = home.write_seed_file("extra.jsonl", HOLDOUT_STATEMENT, create_seed().statement)
    assert (
        home.run_command(
            "holdout", "add", extra_path, same_name_path, home.write_seed_file("test.jsonl", HOLDOUT_STATEMENT)
        )
        == 0
    )
    assert home.read_ids() == []
    assert home.run_command("holdout", "remove", extra_path) == 0
    assert (home.read_ids(), len(home.read_ids("holdouts"))) == ([create_seed().id], 2)
    assert home.run_command("holdout", "remove", "--name", "test.jsonl") == 0
    assert len(home.read_ids()) == 4


@pytest.mark.parametrize("args", [("add",), ("remove",), ("list", "test.jsonl"), ("add", "--name", "test.jsonl")])
def test_invalid_arguments_exit_2(home, args):
    assert home.run_command("holdout", *args) == 2


def test_in_flight_descendant_is_quarantined_and_withdrawn_descendant_is_not_restored(home):
    write_problems(home.lake, *FAMILY)
    path, late_child = home.write_seed_file("test.jsonl", HOLDOUT_STATEMENT), create_child(HOLDOUT_COPY, number=1)
    home.run_command("holdout", "add", path)
    policy = load_exclusion_policy(home.lake)
    events = [create_curated_event(late_child), create_curated_event(HOLDOUT_COPY)]
    for _ in range(2):  # the second commit is a replay
        result = LakeWriter(home.lake, OrderSettings()).write_events(events, policy.get_exclusion_reason)
        assert [event.rejection.reason for event in result.committed_events] == [RejectionReason.HOLDOUT] * 2
    assert (home.read_ids(), home.read_ids("quarantine")) == ([], sorted([*FAMILY_IDS, late_child.id]))

    reject_in_review(home.lake, FAMILY[1].id)
    delete_rejected_problems(home.lake)
    home.run_command("holdout", "remove", path)
    assert home.read_ids() == sorted([HOLDOUT_COPY.id, late_child.id])


def test_crash_between_copy_and_delete_neither_loses_nor_duplicates_rows(home, monkeypatch):
    write_problems(home.lake, *FAMILY, create_seed())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(home.lake, "delete_rows", Mock(side_effect=KeyboardInterrupt))
        add_holdouts(home.lake, [Problem.create_seed(HOLDOUT_STATEMENT, "")])
    add_holdouts(home.lake, [])
    assert (home.read_ids(), home.read_ids("quarantine")) == ([create_seed().id], FAMILY_IDS)


async def test_request_filter_removes_held_out_examples_and_rejects_held_out_parent(home, monkeypatch):
    write_problems(home.lake, *FAMILY, create_seed(), create_child(create_seed()))
    cache = ExclusionCache(home.lake)

    def create_request(parent):
        return RewriteRequest(
            id="1", agent="reduce", engine=Engine.MODEL, parent=parent, examples=(*FAMILY, create_child(create_seed()))
        )

    assert len((await cache.filter_request(create_request(create_seed()))).examples) == 4
    add_holdouts(home.lake, [Problem.create_seed(HOLDOUT_STATEMENT, "")])
    await cache.get_policy(max_age_s=0)
    assert (await cache.filter_request(create_request(create_seed()))).examples == (create_child(create_seed()),)
    assert (await cache.filter_request(create_request(FAMILY[2]))).reason == RejectionReason.HOLDOUT

    monkeypatch.setattr(home.lake, "get_version", Mock(side_effect=ServiceUnavailableError("unreachable")))
    assert (await cache.get_policy(max_age_s=0)).get_exclusion_reason(FAMILY[2])
    with pytest.raises(ServiceUnavailableError):
        await ExclusionCache(home.lake).get_policy()


def test_retry_skips_holdout_descendants_and_includes_unverified_seeds(home):
    write_problems(home.lake, *FAMILY, create_seed())
    unverified_problems = [create_child(FAMILY[1], number=1), create_child(create_seed()), create_seed(1)]
    events = [
        RejectedEvent.from_problem(problem, "verify", Rejection(RejectionReason.UNVERIFIED))
        for problem in unverified_problems
    ]
    LakeWriter(home.lake, OrderSettings()).write_events(events)
    home.lake.add_holdouts([Problem.create_seed(HOLDOUT_STATEMENT, "")])
    candidates = create_retry_candidates(home.lake, RejectionReason.UNVERIFIED)
    assert {candidate.problem.id for candidate in candidates} == {create_child(create_seed()).id, create_seed(1).id}


def test_lake_from_0_1_0_is_migrated_and_its_late_holdouts_are_applied(tmp_path):
    with tarfile.open(REPOSITORY_ROOT / "tests/e2e/homes/0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, [member for member in archive if "/lake" in member.name], filter="data")
    lake = Lake(str(tmp_path / "lake"))
    for table_name, row_type in TABLES.items():
        table = lake.open_table(table_name)
        assert {column.name for column in table.schema().fields} == set(get_arrow_schema(row_type).names)
        assert table.protocol().min_reader_version == 1
    rows = list(lake.read_rows("problems"))
    root_id = next(row.root_id for row in rows if row.depth)
    lake.add_holdouts([row for row in rows if row.id == root_id])  # `eval` in 0.1.0 wrote only to `holdouts`
    add_holdouts(lake, [])
    assert {row.id for row in lake.read_rows("quarantine")} >= {row.id for row in rows if row.root_id == root_id}
    assert len(lake.read_arrow("problems")) + len(lake.read_arrow("quarantine")) == len(rows) == 46
    assert root_id not in lake.read_arrow("problems")["root_id"].to_pylist()

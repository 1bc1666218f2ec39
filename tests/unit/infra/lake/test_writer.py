from datetime import UTC, datetime
from pathlib import Path
from random import Random

import polars
import pytest
from msgspec.structs import replace

from funicular.infra.lake import TABLES, Lake
from funicular.infra.lake import writer as writer_module
from funicular.infra.lake.queries.parents import ParentSample
from funicular.infra.lake.queries.retests import find_due_retests
from funicular.infra.lake.queries.totals import read_statistics
from funicular.infra.lake.writer import LakeWriter
from funicular.schemas.errors import ServiceUnavailableError, UserError
from funicular.schemas.events import RejectedEvent
from funicular.schemas.outcomes import Attempt, Rejection, RejectionReason, Verdict
from funicular.schemas.problem import Route
from funicular.schemas.settings.pipeline import OrderSettings
from funicular.schemas.tables import ReviewRow, ReviewVerdict
from support.lake import write_events, write_problems
from support.rows import create_child, create_curated_event, create_seed

ORDER = OrderSettings()
SEED = create_seed()
CHILD = create_child(SEED)
EVENTS = [
    create_curated_event(SEED),
    create_curated_event(CHILD),
    RejectedEvent.from_problem(create_child(SEED, number=1), "screen", Rejection(RejectionReason.HOLDOUT)),
]
EXPECTED_ROW_COUNTS = {"attempts": 4, "diagnoses": 2, "rejects": 1, "problems": 2}


def count_rows(lake):
    return {table_name: len(lake.read_arrow(table_name)) for table_name in EXPECTED_ROW_COUNTS}


def test_replayed_events_add_no_rows_and_statistics_match_the_tables(lake):
    writer = LakeWriter(lake, ORDER)
    writer.write_events(EVENTS + EVENTS)
    statistics = writer.write_events(EVENTS).statistics
    write_events(lake, *EVENTS)
    assert count_rows(lake) == EXPECTED_ROW_COUNTS
    assert statistics == read_statistics(lake, ORDER)
    assert (statistics.seed_count, statistics.matching, statistics.tokens) == (1, 1, 30)
    assert statistics.rejected == {"holdout": 1}


@pytest.mark.parametrize("commits_before_crash", [1, 2, 3])
def test_replay_completes_write_after_crash_between_tables(lake, monkeypatch, commits_before_crash):
    append_rows, commit_count = lake.append_rows, 0

    def append_or_crash(*args, **kwargs):
        nonlocal commit_count
        if commit_count == commits_before_crash:
            raise ServiceUnavailableError("killed")
        append_rows(*args, **kwargs)
        commit_count += 1

    monkeypatch.setattr(lake, "append_rows", append_or_crash)
    with pytest.raises(ServiceUnavailableError):
        write_events(lake, *EVENTS)
    monkeypatch.undo()
    writer = LakeWriter(lake, ORDER)
    assert not writer.needs_attempts(EVENTS[0]) and writer.needs_attempts(create_curated_event(create_seed(1)))
    writer.write_events(EVENTS)
    assert count_rows(lake) == EXPECTED_ROW_COUNTS


def test_replaced_writer_cannot_commit(lake):
    stale_writer = LakeWriter(lake, ORDER)
    write_events(lake, *EVENTS)
    with pytest.raises(ServiceUnavailableError):
        stale_writer.write_events(EVENTS)
    assert count_rows(lake) == EXPECTED_ROW_COUNTS


def test_same_statement_from_another_request_is_rejected_as_duplicate(lake):
    write_problems(lake, CHILD, replace(CHILD, origin="another"))
    assert [(row.origin, row.reason) for row in lake.read_rows("rejects")] == [("another", RejectionReason.DUPLICATE)]
    assert len(lake.read_arrow("problems")) == 1


def test_retest_adds_a_diagnosis_but_no_problem(lake):
    writer = LakeWriter(lake, ORDER)
    writer.write_events(EVENTS)
    ((retest,),) = find_due_retests(lake, "round-1")
    assert retest.problem == SEED  # the child is in the train pool
    writer.write_events([create_curated_event(SEED, Route.UP, "round-1", retest=True)] * 2)
    assert count_rows(lake) == EXPECTED_ROW_COUNTS | {"attempts": 6, "diagnoses": 3}
    assert not list(find_due_retests(lake, "round-1"))
    diagnosed_problems = ParentSample(lake, 10).read_diagnosed_problems()
    assert [diagnosis.route for problem, diagnosis in diagnosed_problems if problem == SEED] == [Route.UP]


def test_review_rejection_permanently_withdraws_problem_and_descendants(lake, monkeypatch):
    monkeypatch.setattr(writer_module, "_REVIEW_POLL_INTERVAL_S", 0)
    grandchild, writer = create_child(CHILD), LakeWriter(lake, ORDER)
    writer.write_events([create_curated_event(problem) for problem in (SEED, CHILD, grandchild)])
    review = ReviewRow(id="r", problem_id=CHILD.id, verdict=ReviewVerdict.REJECT, created_at=datetime.now(UTC))
    lake.append_rows("reviews", [review])
    result = writer.write_events([create_curated_event(create_child(grandchild))])
    assert result.withdrawn_ids == {CHILD.id, grandchild.id}
    write_problems(lake, CHILD, replace(grandchild, origin="again", ancestors=(SEED.id,)))
    assert [row.id for row in lake.read_rows("problems")] == [SEED.id]
    assert [row.reason for row in lake.read_rows("rejects")] == [RejectionReason.WITHDRAWN] * 4


def test_compaction_between_writes_keeps_every_row(lake, monkeypatch):
    monkeypatch.setattr(writer_module, "COMMITS_PER_COMPACTION", 3)
    writer = LakeWriter(lake, ORDER)
    for number in range(4):
        writer.write_events([create_curated_event(create_seed(number))])
        writer.compact_tables()
    assert len(lake.open_table("problems").file_uris()) == 2
    assert len(lake.read_arrow("problems")) == 4


def test_tables_have_the_documented_protocol_columns_and_change_feed(lake):
    write_events(lake, *EVENTS)
    for table in map(lake.open_table, TABLES):
        assert table.protocol().min_reader_version == 1
        assert all(field.metadata["comment"] for field in table.schema().fields)
    documented_columns = """id parent_id root_id depth domain subject level difficulty statement answer solution tests
        agent strategy engine evidence route pass_rate attempts checkpoint pool source created_at"""
    assert set(documented_columns.split()) <= set(polars.read_delta(lake.get_table_uri("problems")).columns)
    assert lake.open_table("problems").load_cdf(starting_version=0).read_all().num_rows == 2


def test_missing_lake_or_version_raises_user_error(lake, tmp_path):
    with pytest.raises(UserError, match="--home"):
        Lake(str(tmp_path / "elsewhere")).open_table("problems")
    with pytest.raises(UserError, match="versions 0 to 0"):
        lake.open_table("problems", 7)


def test_large_commits_are_compressed_at_once_and_not_merged(lake):
    for number in range(2):
        attempt = Attempt(response=Random(number).randbytes(1_200_000).hex(), verdict=Verdict.WRONG)
        write_events(lake, replace(create_curated_event(create_seed(number)), attempts=(attempt,)))
    file_uris = lake.open_table("attempts").file_uris()
    lake.compact_table("attempts")
    assert lake.open_table("attempts").file_uris() == file_uris
    assert all(uri.endswith(".zstd.parquet") for uri in file_uris)
    assert all(path.stat().st_size < 10_000 for path in Path(lake.get_table_uri("attempts")).glob("_delta_log/*.json"))

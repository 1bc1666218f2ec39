import pytest

from funicular.infra.lake.queries.consistency import find_table_faults
from funicular.infra.lake.queries.feed_history import read_feed_history
from funicular.schemas.outcomes import Usage
from funicular.streams.feed import deduplication
from funicular.streams.feed.deduplication import RolloutDeduplicator
from funicular.streams.operations.rollout_audit import RolloutAudit
from support.feed import create_curated_group, create_group_part
from support.lake import write_events
from support.rows import create_seed

PROBLEM = create_seed()


def write_groups(lake, *events):
    """Commit `events` as a sink does after a restart."""
    write_events(lake, *RolloutDeduplicator(lake).filter_events(events))


def read_groups(lake):
    assert not any(find_table_faults(lake).values())
    return sorted(lake.read_values("diagnoses", ["step", "attempts", "pass_rate"]))


def test_regrouped_rollouts_are_stored_once_and_usage_is_counted_once(lake):
    usage = (Usage(stage="up.teacher", role="teacher", calls=1),)
    first_group = create_curated_group(PROBLEM, [0, 1], usage=usage)
    write_groups(lake, first_group, first_group)
    write_groups(lake, create_curated_group(PROBLEM, range(5), usage=usage), create_curated_group(PROBLEM, [0], step=2))
    assert read_groups(lake) == [(1, 2, 0.5), (1, 3, 0.0), (2, 1, 1.0)]
    assert sum(len(row.usage) for row in lake.read_rows("diagnoses")) == 1


@pytest.mark.parametrize("unwritten_tables", [["problems"], ["problems", "diagnoses"]])
def test_replay_completes_an_interrupted_commit(lake, unwritten_tables):
    write_groups(lake, create_curated_group(PROBLEM, [0, 1]))
    for table_name in unwritten_tables:
        lake.delete_rows(table_name, "true")
    write_groups(lake, create_curated_group(PROBLEM, range(3)), create_curated_group(PROBLEM, [0, 1]))
    assert read_groups(lake) == [(1, 1, 0.0), (1, 2, 0.5)]
    assert [row.id for row in lake.read_rows("problems")] == [PROBLEM.id]


def test_ids_stay_known_after_they_are_merged_into_the_sorted_index(lake, monkeypatch):
    monkeypatch.setattr(deduplication, "_MAX_UNSORTED_KEYS", 3)
    deduplicator = RolloutDeduplicator(lake)
    events = [create_curated_group(PROBLEM, range(4), step) for step in range(5)]
    new_counts = [
        len(output.group.attempt_ids) for event in events * 2 for output in deduplicator.filter_events([event])
    ]
    assert new_counts == [4] * 5 + [0] * 5


def test_audit_reports_only_rollouts_that_are_neither_stored_nor_pending(lake):
    stored_part, pending_part, lost_part = (create_group_part(PROBLEM, [index]) for index in range(3))
    write_groups(lake, create_curated_group(PROBLEM, [0]))
    audit = RolloutAudit()
    list(audit.observe_processed([stored_part, pending_part, lost_part]))
    list(audit.observe_pending([pending_part]))
    assert audit.find_lost_ids(lake) == list(lost_part.group.attempt_ids)


def test_history_shows_the_frontier_of_each_window(lake):
    assert read_feed_history(lake) is None
    events = [
        create_curated_group(
            create_seed(1000 * step + number, task="sums", complexity=step + number % 2),
            range(2),
            step,
            passing_indexes=() if number % 2 else (0,),
        )
        for step in (1, 5)
        for number in range(128)
    ]
    write_groups(lake, *events)
    history = read_feed_history(lake)
    assert (history.groups, history.rollouts, history.unequal_share) == (256, 512, 0.5)
    assert [(window.step, window.mean_reward, window.median_age_s) for window in history.windows] == [
        (1, 0.25, 2.0),
        (5, 0.25, 2.0),
    ]
    assert [(window.frontier, window.mean_complexity) for window in history.tasks["sums"]] == [(1, 1.5), (5, 5.5)]

from random import Random

import pytest

from funicular.streams.runtime.offset_tracker import OffsetTracker


@pytest.fixture
def tracker():
    return OffsetTracker()


def deliver_records(tracker, offsets, partition="a", label="record"):
    """Return the offsets that `tracker` asks the caller to process."""
    return [offset for offset in offsets if tracker.add_delivery(partition, offset, f"{label} {offset}")]


def finish_record(tracker, offset, partition="a"):
    """Return the records that can be acknowledged after `offset` has finished."""
    tracker.mark_finished(partition, offset)
    return tracker.pop_acknowledgeable(partition)


def test_record_is_not_acknowledged_before_earlier_records(tracker):
    deliver_records(tracker, [5, 6, 7])
    assert finish_record(tracker, 6) == []
    assert tracker.get_acknowledged_offset("a") == 0
    assert finish_record(tracker, 5) == ["record 5", "record 6"]
    assert tracker.get_acknowledged_offset("a") == 7


def test_unfinished_record_does_not_block_other_partitions(tracker):
    deliver_records(tracker, [0], partition="a")
    deliver_records(tracker, [0], partition="b")
    assert finish_record(tracker, 0, partition="b") == ["record 0"]
    assert tracker.pop_acknowledgeable("a") == []


def test_next_offset_follows_last_delivery_until_rebalance(tracker):
    assert tracker.get_next_offset("a") is None
    deliver_records(tracker, [3])
    assert tracker.get_next_offset("a") == 4
    finish_record(tracker, 3)
    assert tracker.get_next_offset("a") == 4
    tracker.clear_deliveries()
    assert tracker.get_next_offset("a") is None


def test_redelivered_records_of_retained_partition_are_not_processed_again(tracker):
    deliver_records(tracker, [0, 1])
    finish_record(tracker, 1)
    tracker.retain_partitions({"a"})
    assert deliver_records(tracker, [0, 1, 2], label="redelivery") == [2]
    assert finish_record(tracker, 0) == ["redelivery 0", "redelivery 1"]


def test_record_that_finishes_during_rebalance_is_acknowledged_only_after_redelivery(tracker):
    deliver_records(tracker, [0])
    tracker.clear_deliveries()
    assert finish_record(tracker, 0) == []
    assert deliver_records(tracker, [0], label="redelivery") == []
    assert tracker.pop_acknowledgeable("a") == ["redelivery 0"]


def test_records_of_lost_partition_are_processed_again(tracker):
    deliver_records(tracker, [0, 1])
    finish_record(tracker, 1)
    tracker.retain_partitions({"b"})
    assert deliver_records(tracker, [0, 1], label="redelivery") == [0, 1]
    assert finish_record(tracker, 0) == ["redelivery 0"]


def test_running_record_before_resumed_offset_does_not_block_acknowledgement(tracker):
    deliver_records(tracker, [0, 1])
    tracker.retain_partitions({"a"})
    deliver_records(tracker, [2])
    assert finish_record(tracker, 2) == ["record 2"]
    assert finish_record(tracker, 0) == []


@pytest.mark.parametrize("random_seed", range(20))
def test_random_schedule_with_rebalances_acknowledges_each_finished_record_once_in_order(tracker, random_seed):
    rng, record_count = Random(random_seed), 100
    running_offsets, finished_offsets, acknowledged_offsets = [], set(), []
    next_offset = 0
    while len(acknowledged_offsets) < record_count:
        (action,) = rng.choices(["deliver", "finish", "keep partition", "lose partition"], [50, 45, 3, 2])
        if action == "deliver" and next_offset < record_count:
            if tracker.add_delivery("a", next_offset, next_offset):
                assert next_offset not in running_offsets and next_offset not in finished_offsets
                running_offsets.append(next_offset)
            next_offset += 1
        elif action == "finish" and running_offsets:
            offset = running_offsets.pop(rng.randrange(len(running_offsets)))
            finished_offsets.add(offset)
            tracker.mark_finished("a", offset)
        elif action == "keep partition":
            tracker.retain_partitions({"a"})
            next_offset = len(acknowledged_offsets)
        elif action == "lose partition":
            tracker.retain_partitions(set())
            running_offsets, finished_offsets = [], set(acknowledged_offsets)
            next_offset = len(acknowledged_offsets)
        acknowledged_offsets += tracker.pop_acknowledgeable("a")
        assert finished_offsets.issuperset(acknowledged_offsets)
    assert acknowledged_offsets == list(range(record_count))

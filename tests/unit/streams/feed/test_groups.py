import math

from funicular.streams.feed.groups import MAX_GROUP_SIZE, GroupCollector
from support.feed import create_group_part
from support.rows import create_seed

PROBLEMS = [create_seed(number) for number in range(4)]


def add_rollouts(collector, problem, indexes, step=1, now=0.0):
    return collector.add_part(create_group_part(problem, indexes, step), age_s=1.5, now=now)[1]


def pop_group_sizes(collector, now):
    return [len(group.build_event().attempts) for group in collector.pop_closed_groups(now)]


def test_parts_of_one_problem_and_step_are_merged_until_the_timeout():
    collector = GroupCollector(group_size=None)
    add_rollouts(collector, PROBLEMS[0], [0, 1])
    add_rollouts(collector, PROBLEMS[1], [0])
    add_rollouts(collector, PROBLEMS[0], [2], now=0.5)
    assert pop_group_sizes(collector, now=1) == []
    assert pop_group_sizes(collector, now=2.1) == [1]
    (group,) = collector.pop_closed_groups(now=2.6)
    event = group.build_event()
    assert [attempt.response for attempt in event.attempts] == ["Rollout 0", "Rollout 1", "Rollout 2"]
    assert (len(set(event.group.attempt_ids)), event.group.age_s) == (3, 1.5)


def test_group_closes_at_once_when_it_has_the_size_of_earlier_steps():
    collector = GroupCollector(group_size=None)
    for problem in PROBLEMS:
        add_rollouts(collector, problem, range(8 if problem is not PROBLEMS[0] else 3))
    add_rollouts(collector, PROBLEMS[0], range(4), step=2)
    assert pop_group_sizes(collector, now=0) == [8, 8, 8]
    add_rollouts(collector, PROBLEMS[0], range(4, 8), step=2)
    assert pop_group_sizes(collector, now=0) == [8]


def test_inferred_size_grows_when_the_trainer_sends_larger_groups():
    collector = GroupCollector(group_size=None)
    sizes = []
    for step, group_size in enumerate([2, 4, 4]):
        for index in range(group_size):
            add_rollouts(collector, PROBLEMS[0], [index], step)
        sizes.append(pop_group_sizes(collector, now=math.inf))
    assert sizes == [[2], [2, 2], [4]]


def test_single_rollouts_never_set_the_size():
    collector = GroupCollector(group_size=None)
    add_rollouts(collector, PROBLEMS[0], [0], step=1)
    add_rollouts(collector, PROBLEMS[1], [0], step=2)
    assert pop_group_sizes(collector, now=0) == []


def test_timeout_follows_the_gap_before_a_late_rollout():
    collector = GroupCollector(group_size=3)
    add_rollouts(collector, PROBLEMS[0], [0])
    assert pop_group_sizes(collector, now=3) == [1]
    add_rollouts(collector, PROBLEMS[0], [1], now=20)
    assert pop_group_sizes(collector, now=59) == []
    assert pop_group_sizes(collector, now=60) == [1]


def test_repeated_rollouts_are_not_counted_again():
    collector = GroupCollector(group_size=4)
    assert len(add_rollouts(collector, PROBLEMS[0], [0, 1])) == 2
    assert add_rollouts(collector, PROBLEMS[0], [0, 1]) == []
    assert pop_group_sizes(collector, now=math.inf) == [2]


def test_problem_that_is_sampled_again_at_the_same_step_starts_a_new_group():
    collector = GroupCollector(group_size=None)
    for lease_number in range(2):
        collector.add_part(create_group_part(PROBLEMS[0], [lease_number]), None, 0, lease_number)
    assert pop_group_sizes(collector, now=math.inf) == [1, 1]


def test_group_size_is_bounded():
    collector = GroupCollector(group_size=10_000)
    add_rollouts(collector, PROBLEMS[0], range(MAX_GROUP_SIZE))
    assert pop_group_sizes(collector, now=0) == [MAX_GROUP_SIZE]

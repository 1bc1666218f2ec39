import asyncio

from funicular.schemas.events import Candidate
from funicular.schemas.outcomes import Attempt, Verdict
from funicular.schemas.settings.feed import FeedSettings
from funicular.streams.feed.buffer import Entry, ProblemBuffer, Reported, Unattempted
from funicular.streams.feed.demand import DemandEstimator
from support.rows import create_seed

MIXED_ATTEMPTS = [Attempt(response="", verdict=verdict) for verdict in (Verdict.CORRECT, Verdict.WRONG)]


def create_buffer(new_count, **settings):
    """Return a buffer of new problems, and their outcomes by id."""
    buffer, outcomes = ProblemBuffer(FeedSettings(**settings)), {}
    for problem in map(create_seed, range(new_count)):
        outcomes[problem.id] = asyncio.Future()
        buffer.add_entry(Entry(Candidate(problem=problem), 0.0, outcomes[problem.id]))
    return buffer, outcomes


def lease_ids(buffer, count, now):
    return [entry.candidate.problem.id for entry in buffer.lease_entries(count, now)]


async def test_new_problem_holds_its_slot_until_it_is_reported():
    buffer, outcomes = create_buffer(3)
    (problem_id,) = lease_ids(buffer, 1, now=4)
    load = buffer.measure_load()
    assert (load.waiting_count, load.leased_count, buffer.entries[problem_id].age_s) == (2, 1, 4)
    buffer.record_rollouts(problem_id, MIXED_ATTEMPTS, step=1, now=5)
    assert isinstance(outcomes[problem_id].result(), Reported)
    assert buffer.measure_load().leased_count == 0
    assert problem_id in lease_ids(buffer, 3, now=6)


async def test_unreported_problem_is_offered_again_after_the_lease():
    buffer, _ = create_buffer(2, lease_s=60)
    problem_ids = lease_ids(buffer, 2, now=1)
    buffer.expire_entries(now=60)
    assert lease_ids(buffer, 2, now=60) == []
    buffer.expire_entries(now=62)
    assert sorted(lease_ids(buffer, 2, now=62)) == sorted(problem_ids)


async def test_problem_that_is_never_reported_frees_its_slot_and_stays_selectable():
    buffer, outcomes = create_buffer(1, lease_s=1)
    for now in (10, 20, 30):
        (problem_id,) = lease_ids(buffer, 1, now)
        assert not outcomes[problem_id].done()
        buffer.expire_entries(now + 2)
    assert isinstance(outcomes[problem_id].result(), Unattempted)
    load = buffer.measure_load()
    assert (load.waiting_count, load.leased_count) == (0, 0)
    assert lease_ids(buffer, 1, now=40) == [problem_id]


async def test_lease_expires_early_once_the_trainer_reports_a_later_sample():
    buffer, _ = create_buffer(3)
    abandoned_id, reported_id, _ = (lease_ids(buffer, 1, now)[0] for now in (1, 10, 11))
    buffer.record_rollouts(reported_id, MIXED_ATTEMPTS, step=1, now=20)
    buffer.expire_entries(now=30)
    assert buffer.measure_load().waiting_count == 0
    buffer.expire_entries(now=100)
    assert sorted(lease_ids(buffer, 3, now=100)) == sorted([abandoned_id, reported_id])


async def test_overdue_problem_frees_its_slot_and_stays_selectable():
    buffer, outcomes = create_buffer(40, buffer=2)
    served_ids = lease_ids(buffer, 5, now=1)
    buffer.expire_entries(now=1)
    assert all(isinstance(outcomes[problem_id].result(), Unattempted) for problem_id in outcomes.keys() - served_ids)
    assert not any(outcomes[problem_id].done() for problem_id in served_ids)
    assert buffer.measure_load().waiting_count == 0
    assert len(lease_ids(buffer, 40, now=2)) == 35


def test_target_is_two_batches_or_a_burst_within_the_limit():
    demand = DemandEstimator(max_count=2000)
    assert demand.get_target_count() == 1024
    demand.record_request(100, now=0)
    assert demand.get_target_count() == 200
    for _ in range(500):
        demand.record_request(1, now=60)
    assert demand.get_target_count() == 500
    demand.record_request(5000, now=120)
    assert demand.get_target_count() == 2000

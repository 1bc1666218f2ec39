import pytest

from funicular.processors.steering.throughput import ThroughputEstimator
from support.flow_simulation import simulate_utilisation

REQUESTS_PER_S = 100
EVENTS_PER_COMMIT = 4


@pytest.mark.parametrize(("commit_interval_s", "expected_latency_s"), [(1, 2.5), (5, 8.5)])
def test_in_transit_count_grows_with_commit_interval(commit_interval_s, expected_latency_s):
    estimator = ThroughputEstimator()
    for now in range(0, 31, commit_interval_s):
        for event_index in range(EVENTS_PER_COMMIT):
            estimator.record_commit(now + event_index / 100, REQUESTS_PER_S * commit_interval_s // EVENTS_PER_COMMIT)
    assert estimator.estimate_in_transit_count(30.5, 384) == pytest.approx(
        REQUESTS_PER_S * expected_latency_s, rel=0.02
    )
    assert estimator.estimate_in_transit_count(60, 384) == 0


@pytest.mark.parametrize(
    ("rejected_share", "topic_latency_s", "commit_interval_s", "max_in_flight_count"),
    [(0, 0.5, 1, 900), (0.35, 3, 1, 2000), (0.35, 2, 2, 2000), (0.6, 2, 1, 2000)],
)
def test_student_stays_busy_despite_rejections_and_latency(
    rejected_share, topic_latency_s, commit_interval_s, max_in_flight_count
):
    utilisation, peak_count = simulate_utilisation(rejected_share, topic_latency_s, commit_interval_s)
    assert utilisation > 0.99
    assert peak_count < max_in_flight_count


@pytest.mark.parametrize(("has_trainer", "expected"), [(False, 1200), (True, 300)])
def test_backlog_of_another_stage_adds_a_bounded_number_of_requests(has_trainer, expected):
    estimator = ThroughputEstimator(has_trainer)
    estimator.record_commit(0, REQUESTS_PER_S)
    estimator.record_lag(1_000_000)
    assert estimator.estimate_in_transit_count(0, student_slot_count=300) == expected

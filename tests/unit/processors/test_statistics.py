from random import Random

import pytest

from funicular.processors.statistics import compute_wilson_interval


def test_interval_matches_reference_values():
    assert compute_wilson_interval(20, 40) == pytest.approx((0.352, 0.648), abs=0.001)


def test_bounds_are_exact_with_no_successes_or_no_failures():
    for trial_count in range(1, 200):
        assert compute_wilson_interval(0, trial_count)[0] == 0
        assert compute_wilson_interval(trial_count, trial_count)[1] == 1


def test_interval_covers_true_rate_in_95_percent_of_samples():
    rng = Random(0)
    intervals = [compute_wilson_interval(sum(rng.random() < 0.1 for _ in range(100)), 100) for _ in range(1000)]
    assert 0.92 < sum(low <= 0.1 <= high for low, high in intervals) / 1000 < 0.98

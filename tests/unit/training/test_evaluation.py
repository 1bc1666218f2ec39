from random import Random
from statistics import fmean

import pytest

from funicular.training.evaluation import estimate_pass_at_k


def test_pass_at_k_estimate_is_unbiased():
    rng = Random(0)
    pass_counts = [sum(rng.random() < 0.2 for _ in range(8)) for _ in range(5000)]
    mean_estimate = fmean(estimate_pass_at_k(3, 8, pass_count) for pass_count in pass_counts)
    assert mean_estimate == pytest.approx(1 - 0.8**3, abs=0.015)

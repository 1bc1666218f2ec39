import pytest

from funicular.training.scorer import compute_auc


def test_auc_counts_ties_as_half_and_weights_by_pass_rate():
    assert compute_auc([1, 2, 3, 4], [0, 0, 1, 1]) == 1
    assert compute_auc([1, 2, 3, 4], [0, 1, 0, 1]) == 0.75
    assert compute_auc([5, 5, 5], [0, 1, 0]) == 0.5
    assert compute_auc([1, 2], [0.0, 0.5]) == pytest.approx(1.25 / 1.5)


def test_auc_is_undefined_without_failures():
    assert compute_auc([1, 2], [1, 1]) is None

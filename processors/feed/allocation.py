"""Divides a batch among the buckets."""

import numpy as np
from numpy.typing import NDArray

from .buckets import Outcome
from .value_model import Floats, ValueModel

_VALUE_EXPONENT = 3  # within a source
_SOURCE_VALUE_EXPONENT = 2  # between sources; it is lower, so that they stay mixed
_REPEAT_WEIGHT = 0.1  # of an attempted problem, relative to a new one of the same value
_FULL_BUCKET_SIZE = 8  # a smaller bucket has proportionally less weight
_REVIEW_SHARE = 0.04  # for mastered levels and passed problems, which is how a regression is detected
_EXPLORATION_SHARE = 0.04  # for new and failed problems of low value, which is how an improvement is detected
_MIN_MASTERED_PASS_RATE = 0.9
_MIN_VALUE = 0.01


def compute_bucket_shares(model: ValueModel, sizes: NDArray[np.intp]) -> Floats:
    """Return each bucket's relative share of a batch. It is positive wherever `sizes` is."""
    pass_rates = model.estimate_pass_rates()
    values = model.estimate_values(pass_rates).clip(_MIN_VALUE, 1)
    sources, outcomes, is_task = model.buckets["source"], model.buckets["outcome"], model.sources["is_task"]
    size_factors = np.minimum(1, sizes / _FULL_BUCKET_SIZE)
    # A data set has few subjects, so together they weigh at least as much as all the tasks.
    source_weights = np.where(is_task, 1, max(1, is_task.sum() / max(1, (~is_task).sum())))

    def sum_by_source(weights: Floats) -> Floats:
        return np.bincount(sources, weights, len(is_task))

    def normalize_by_source(weights: Floats) -> Floats:
        return weights / np.maximum(sum_by_source(weights), np.finfo(float).tiny)[sources]

    def scale_to_share(weights: Floats, share: float) -> Floats:
        weights = weights * source_weights[sources]
        return weights * share / (weights.sum() or 1)

    is_new = outcomes == Outcome.NEW
    frontier = normalize_by_source(size_factors * values**_VALUE_EXPONENT * np.where(is_new, 1, _REPEAT_WEIGHT))
    frontier *= sum_by_source(frontier * values)[sources] ** _SOURCE_VALUE_EXPONENT
    is_mastered = (outcomes == Outcome.PASSED) | (is_new & (pass_rates >= _MIN_MASTERED_PASS_RATE))
    is_unexplored = (is_new | (outcomes == Outcome.FAILED)) & ~is_mastered
    return (
        scale_to_share(frontier, 1 - _REVIEW_SHARE - _EXPLORATION_SHARE)
        + scale_to_share(normalize_by_source(size_factors * is_mastered), _REVIEW_SHARE)
        + scale_to_share(normalize_by_source(size_factors * is_unexplored * values), _EXPLORATION_SHARE)
    )


def sample_buckets(shares: Floats, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Return `count` bucket indices by systematic sampling, so that each bucket is within 1 of its expected count."""
    cumulative_shares = shares.cumsum()
    return cumulative_shares.searchsorted((np.arange(1, count + 1) - rng.random()) / count * cumulative_shares[-1])

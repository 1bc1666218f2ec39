"""Estimates the value of each bucket: the expected standard deviation of a group's rewards, scaled to a maximum of 1.

That is also the mean absolute advantage under GRPO. It is measured, not derived from a pass rate, because a level that
the student passes half of the time can consist of problems that it always passes and problems that it always fails.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .buckets import LEVEL_COUNT, BucketKey, Outcome

type Floats = NDArray[np.float64]

# The number of a source's groups that halves the weight of its earlier groups. A subject has many more buckets.
_TASK_HALF_LIFE, _SUBJECT_HALF_LIFE = 12, 512
_OUTCOME_HALF_LIFE = 2048  # the same, for the statistics that all sources share
_MIN_DECAY_FACTOR = 0.85  # per batch, so that large batches are averaged too
_INITIAL_OUTCOME_VALUES = np.array([0.5, 0.1, 0.6, 0.85, 0.6, 0.1])  # by `Outcome`
_OUTCOME_PRIOR_WEIGHT = 16  # in groups
_BUCKET_PRIOR_WEIGHT = 2
_LEVEL_PRIOR_WEIGHT = 0.25
# The weight of the level in the prior of an attempted problem; its outcome has the rest. Ratings are less reliable.
_COMPLEXITY_WEIGHT, _RATING_WEIGHT = 0.5, 0.15

_BUCKET_TYPE = np.dtype(
    [("source", np.intp), ("level", np.intp), ("outcome", np.intp), ("group_count", float), ("value_sum", float)]
)
_SOURCE_TYPE = np.dtype(
    [("is_task", bool), ("new_group_count", float), ("passes", float, LEVEL_COUNT), ("failures", float, LEVEL_COUNT)],
    align=True,
)


class ValueModel:
    """Holds exponentially decayed reward statistics. Its size depends on the number of buckets, not of problems."""

    def __init__(self) -> None:
        self.keys: list[BucketKey] = []
        self._bucket_indices: dict[BucketKey, int] = {}
        self._source_indices: dict[tuple[str, bool], int] = {}
        self._buckets = np.zeros(1, _BUCKET_TYPE)
        self._sources = np.zeros(1, _SOURCE_TYPE)
        self._outcome_group_counts = np.zeros(len(Outcome))
        self._outcome_value_sums = np.zeros(len(Outcome))

    @property
    def buckets(self) -> NDArray[np.void]:
        return self._buckets[: len(self.keys)]

    @property
    def sources(self) -> NDArray[np.void]:
        return self._sources[: len(self._source_indices)]

    def register_bucket(self, key: BucketKey) -> int:
        """Return the index of the bucket with `key`, which is created if it does not exist."""
        if (index := self._bucket_indices.get(key)) is None:
            index = self._bucket_indices[key] = len(self.keys)
            source = self._source_indices.setdefault((key.source, key.is_task), len(self._source_indices))
            self.keys.append(key)
            self._buckets, self._sources = grow_array(self._buckets, index), grow_array(self._sources, source)
            self._buckets[index] = (source, key.level, key.outcome, 0, 0)
            self._sources["is_task"][source] = key.is_task
        return index

    def add_group(self, bucket: int, pass_rate: float, weight: float = 1) -> None:
        """Record a group of a problem that was served from `bucket`. A `weight` of -1 retracts it."""
        key, value = self.keys[bucket], 2 * math.sqrt(pass_rate * (1 - pass_rate))
        source = self._source_indices[key.source, key.is_task]
        self._buckets["group_count"][bucket] += weight
        self._buckets["value_sum"][bucket] += weight * value
        self._outcome_group_counts[key.outcome] += weight
        self._outcome_value_sums[key.outcome] += weight * value
        self._sources["new_group_count"][source] += weight
        if key.is_task or key.outcome == Outcome.NEW:  # a repeated problem was selected for its result, not its rating
            self._sources["passes"][source, key.level] += weight * pass_rate
            self._sources["failures"][source, key.level] += weight * (1 - pass_rate)

    def decay_statistics(self) -> None:
        """Discount each source's statistics by the number of its groups since the last call."""
        buckets, sources = self.buckets, self.sources
        group_counts = sources["new_group_count"]
        factors = 0.5 ** (group_counts / np.where(sources["is_task"], _TASK_HALF_LIFE, _SUBJECT_HALF_LIFE))
        shared_factor = 0.5 ** (group_counts.sum() / _OUTCOME_HALF_LIFE)
        factors, shared_factor = factors.clip(_MIN_DECAY_FACTOR, 1), max(_MIN_DECAY_FACTOR, shared_factor)
        for statistic, factor in (
            (sources["passes"], factors[:, None]),
            (sources["failures"], factors[:, None]),
            (buckets["group_count"], factors[buckets["source"]]),
            (buckets["value_sum"], factors[buckets["source"]]),
            (self._outcome_group_counts, shared_factor),
            (self._outcome_value_sums, shared_factor),
        ):
            np.maximum(0, statistic * factor, out=statistic)  # a retraction can exceed what decay left of the group
        group_counts[:] = 0

    def estimate_pass_rates(self) -> Floats:
        """Return the pass rate of each bucket's level.

        A pass also counts at every lower level, and a failure at every higher one. An unmeasured level therefore has a
        rate near 0.5 only if it is between the passes and the failures.
        """
        buckets, sources = self.buckets, self.sources
        indices = buckets["source"], buckets["level"]
        passes = sources["passes"][:, ::-1].cumsum(axis=1)[:, ::-1][indices] + _LEVEL_PRIOR_WEIGHT
        failures = sources["failures"].cumsum(axis=1)[indices] + _LEVEL_PRIOR_WEIGHT
        return passes / (passes + failures)

    def estimate_values(self, pass_rates: Floats) -> Floats:
        """Return the value of each bucket, given the result of `estimate_pass_rates`."""
        buckets = self.buckets
        outcome_values = (self._outcome_value_sums + _OUTCOME_PRIOR_WEIGHT * _INITIAL_OUTCOME_VALUES) / (
            self._outcome_group_counts + _OUTCOME_PRIOR_WEIGHT
        )
        is_task = self.sources["is_task"][buckets["source"]]
        level_weights = np.where(
            buckets["outcome"] == Outcome.NEW, 1, np.where(is_task, _COMPLEXITY_WEIGHT, _RATING_WEIGHT)
        )
        level_values = 4 * pass_rates * (1 - pass_rates)
        priors = level_weights * level_values + (1 - level_weights) * outcome_values[buckets["outcome"]]
        return (buckets["value_sum"] + _BUCKET_PRIOR_WEIGHT * priors) / (buckets["group_count"] + _BUCKET_PRIOR_WEIGHT)


def grow_array[Element: np.generic](array: NDArray[Element], index: int) -> NDArray[Element]:
    """Return `array` if it has `index`, and otherwise a zero-padded copy of twice its length."""
    return array if index < len(array) else np.concatenate([array, np.zeros_like(array)])

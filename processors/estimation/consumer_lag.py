"""Simulates the consumer lag from which flow control infers a queue."""

from collections import Counter, defaultdict
from random import Random

type Partition = tuple[str, int]  # a stage, and a partition of its input topic
type Position = tuple[Partition, int]  # with an offset


class ConsumerLag:
    """Counts each partition's events from its oldest unfinished one, so a slow event keeps later ones in the lag."""

    def __init__(self, partition_count: int, rng: Random) -> None:
        self._partition_count = partition_count
        self._rng = rng
        self._end_offsets = Counter[Partition]()
        self._unfinished_offsets = defaultdict[Partition, dict[int, None]](dict)  # in ascending order

    def add_event(self, stage: str) -> Position:
        partition = stage, self._rng.randrange(self._partition_count)
        offset = self._end_offsets[partition]
        self._end_offsets[partition] += 1
        self._unfinished_offsets[partition][offset] = None
        return partition, offset

    def finish_event(self, position: Position) -> None:
        partition, offset = position
        del self._unfinished_offsets[partition][offset]

    def compute_lag(self) -> int:
        return sum(
            self._end_offsets[partition] - next(iter(offsets))
            for partition, offsets in self._unfinished_offsets.items()
            if offsets
        )

"""Decides when an offset can be acknowledged, given that records finish out of order. It performs no I/O."""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable


class OffsetTracker[Partition: Hashable, Record]:
    """Releases a record for acknowledgement only when it and all earlier records of its partition have finished.

    After a rebalance the consumer delivers the unacknowledged records again. Deliveries and processing state are
    therefore kept apart: a redelivered record that is running or finished is not processed a second time.
    """

    def __init__(self) -> None:
        # The unacknowledged deliveries since the last rebalance, in offset order.
        self._deliveries: dict[Partition, deque[tuple[int, Record]]] = {}
        # For each offset that has been started and not acknowledged, whether it has finished.
        self._is_finished: dict[Partition, dict[int, bool]] = defaultdict(dict)
        self._acknowledged_offsets: dict[Partition, int] = {}

    def get_next_offset(self, partition: Partition) -> int | None:
        """Return the offset that follows the last delivery, or None if there has been none since the last rebalance."""
        deliveries = self._deliveries.get(partition)
        if deliveries is None:
            return None
        return deliveries[-1][0] + 1 if deliveries else self._acknowledged_offsets[partition]

    def get_acknowledged_offset(self, partition: Partition) -> int:
        """Return the offset that follows the last acknowledged record, or 0 if there is none."""
        return self._acknowledged_offsets.get(partition, 0)

    def add_delivery(self, partition: Partition, offset: int, record: Record) -> bool:
        """Track `record`, and return whether the caller must process it. Offsets must increase between rebalances."""
        if partition not in self._deliveries:
            self._deliveries[partition] = deque()
            # The consumer resumes at `offset`, so finished records before it are never delivered again.
            self._is_finished[partition] = {
                started_offset: is_finished
                for started_offset, is_finished in self._is_finished[partition].items()
                if started_offset >= offset or not is_finished
            }
        self._deliveries[partition].append((offset, record))
        if offset in self._is_finished[partition]:
            return False
        self._is_finished[partition][offset] = False
        return True

    def mark_finished(self, partition: Partition, offset: int) -> None:
        """Record that the outputs of `offset` have been delivered. Do not call this for a record that failed."""
        self._is_finished[partition][offset] = True

    def pop_acknowledgeable(self, partition: Partition) -> list[Record]:
        """Remove and return the finished records that no unfinished record precedes."""
        deliveries, is_finished = self._deliveries.get(partition), self._is_finished[partition]
        records = []
        while deliveries and is_finished[deliveries[0][0]]:
            offset, record = deliveries.popleft()
            del is_finished[offset]
            self._acknowledged_offsets[partition] = offset + 1
            records.append(record)
        return records

    def clear_deliveries(self) -> None:
        """Forget all deliveries, since a rebalance invalidates them. Keep the processing state."""
        self._deliveries.clear()

    def retain_partitions(self, partitions: Collection[Partition]) -> None:
        """Forget all deliveries, and the processing state of every partition that is not in `partitions`."""
        self.clear_deliveries()
        for partition in self._is_finished.keys() - partitions:
            del self._is_finished[partition]

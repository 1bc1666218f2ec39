"""Keeps test families out of the feed."""

import asyncio
from collections.abc import Set

from ...infra.lake import Lake
from ...infra.lake.conflicts import retry_on_conflict
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.lineage import get_family_ids
from ...schemas.problem import Problem
from ...training.splits import FamilySplit


class FamilyGate:
    """Records each family's split before it is served, after which no command can move it to the test split."""

    def __init__(self, lake: Lake, test_share: float) -> None:
        self._lake = lake
        self._test_share = test_share
        self._is_test_by_family: dict[str, bool] = {}  # as recorded in `splits`
        self._requested_ids: set[str] = set()
        self._lock = asyncio.Lock()

    async def is_servable(self, problem: Problem) -> bool:
        """Return whether all families that `problem` derives from are in the train split."""
        family_ids = get_family_ids(problem)
        await self.record_families(family_ids)
        return not any(self._is_test_by_family[family_id] for family_id in family_ids)

    async def record_families(self, family_ids: Set[str]) -> None:
        """Record the splits of `family_ids`. Concurrent calls share one commit."""
        if not self._is_test_by_family.keys() >= family_ids:
            self._requested_ids |= family_ids
            async with self._lock:
                if not self._is_test_by_family.keys() >= family_ids:
                    requested_ids, self._requested_ids = self._requested_ids | family_ids, set()
                    self._is_test_by_family |= await asyncio.to_thread(self._write_splits, requested_ids)

    def _write_splits(self, family_ids: set[str]) -> dict[str, bool]:
        """Include all accepted seeds, so that a large seed file takes one commit. Blocks."""
        family_ids = family_ids | {seed_id for (seed_id,) in self._lake.read_values("seeds", ["id"])}
        splits = {}

        def record_splits() -> None:
            split = FamilySplit(self._lake, self._test_share)
            try:
                split.record_families(family_ids)
            except UserError as error:  # another command has just recorded one of the families in the other split
                raise ServiceUnavailableError(str(error)) from error
            splits.update((family_id, split.is_test(family_id)) for family_id in family_ids)

        retry_on_conflict(record_splits)
        return splits

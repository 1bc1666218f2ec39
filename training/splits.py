"""Assigns each family to the train or the test split, and keeps the assignment once the family has been used."""

import logging
from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec

from ..infra.lake import Lake
from ..infra.lake.queries.training import read_round_settings
from ..schemas.errors import UserError
from ..schemas.lineage import get_family_ids
from ..schemas.problem import Problem
from ..schemas.tables import SplitRow
from ..schemas.text import derive_random_seed

log = logging.getLogger(__name__)

_WRITER_NAME = "funicular.splits"


class _CheckpointSettings(msgspec.Struct):
    """The only field of `checkpoints.settings` that `_infer_splits_from_checkpoints` reads."""

    held_out_share: float


def is_held_out(root_id: str, share: float) -> bool:
    """Return whether a family with no recorded split is in the test split. The result is deterministic."""
    return derive_random_seed("held out", root_id) < share * 2**63


class FamilySplit:
    """The train/test assignment. `test_share` applies only to families that the `splits` table does not list."""

    def __init__(self, lake: Lake, test_share: float) -> None:
        self._lake, self._test_share = lake, test_share
        self._recorded_splits = _read_splits(lake) or _infer_splits_from_checkpoints(lake)

    def is_test(self, root_id: str) -> bool:
        recorded_split = self._recorded_splits.get(root_id)
        return is_held_out(root_id, self._test_share) if recorded_split is None else recorded_split

    def is_mixed(self, problem: Problem) -> bool:
        """Return whether `problem` is composed from both splits, as it can be after `test_share` has changed."""
        return problem.dependency_seeds is not None and len(set(map(self.is_test, get_family_ids(problem)))) > 1

    def record_families(self, root_ids: Iterable[str]) -> None:
        """Store the split of these families. Call it before their rows are trained on, scored on or published.

        Raise `UserError` if another process has recorded one of them in the other split since this object was created.
        """
        splits = self._recorded_splits | {root_id: self.is_test(root_id) for root_id in root_ids}
        # The table is opened before it is read, so that only one of two concurrent calls can commit.
        table = self._lake.open_table("splits")
        stored_splits = _read_splits(self._lake)
        if any(stored_splits.get(root_id, is_test) != is_test for root_id, is_test in splits.items()):
            raise UserError("a concurrent command recorded a different training.held_out_share; rerun this command")
        now = datetime.now(UTC)
        rows = [
            SplitRow(root_id=root_id, split="test" if is_test else "train", created_at=now)
            for root_id, is_test in splits.items()
            if root_id not in stored_splits
        ]
        self._lake.append_rows(table, rows, writer=_WRITER_NAME)
        if kept_count := sum(is_test != is_held_out(root_id, self._test_share) for root_id, is_test in splits.items()):
            log.info("%s families keep the split recorded with an earlier held_out_share", f"{kept_count:,}")


def _read_splits(lake: Lake) -> dict[str, bool]:
    """Return, by `root_id`, whether each recorded family is in the test split."""
    return {root_id: split == "test" for root_id, split in lake.read_values("splits", ["root_id", "split"])}


def _infer_splits_from_checkpoints(lake: Lake) -> dict[str, bool]:
    """Return the same mapping as `_read_splits`, for a lake whose rounds predate the `splits` table.

    A family is in the train split if any round could have trained on it.
    """
    newest_version_by_share = {
        msgspec.json.decode(settings, type=_CheckpointSettings).held_out_share: version
        for version, settings in read_round_settings(lake)
    }
    splits: dict[str, bool] = {}
    for share, version in newest_version_by_share.items():
        for root_id in lake.read_arrow("problems", ["root_id"], version=version)["root_id"].unique().to_pylist():
            splits[root_id] = splits.get(root_id, True) and is_held_out(root_id, share)
    return splits

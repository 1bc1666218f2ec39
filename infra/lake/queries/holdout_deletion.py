"""Deletes rows of `holdouts`."""

from collections.abc import Iterable

from ....schemas.tables import HoldoutRow
from ..client import Lake
from ..sql import build_in_condition


def delete_holdouts(lake: Lake, holdouts: Iterable[HoldoutRow]) -> None:
    """Delete the rows with the id and the source of one of `holdouts`. The same id from another source is kept."""
    keys = (holdout.id + holdout.source for holdout in holdouts)
    lake.delete_rows("holdouts", build_in_condition("id || source", keys))

"""Checks which problem ids are stored in the lake."""

from collections.abc import Iterable

from ..client import PROBLEM_TABLES, Lake
from ..sql import build_in_condition


def find_stored_ids(lake: Lake, problem_ids: Iterable[str]) -> set[str]:
    """Return those of `problem_ids` that have a row in `problems` or `quarantine`."""
    condition = build_in_condition("id", problem_ids)
    return {row[0] for table_name in PROBLEM_TABLES for row in lake.read_values(table_name, ["id"], condition)}

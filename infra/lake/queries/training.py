"""Queries that select a training round's rows and read its checkpoints."""

from collections.abc import Collection, Iterator

import msgspec

from ....schemas.checkpoints import CheckpointRow
from ....schemas.outcomes import RejectionReason
from ....schemas.problem import Agent, Engine, Pool, Problem
from ....schemas.tables import DiagnosisRow
from ..client import PROBLEM_TABLES, Lake
from ..sql import build_in_condition, build_large_in_condition, quote_literal
from .parents import NEWEST_DIAGNOSES_SQL
from .seeds import decode_problem

_DECODE_BATCH_SIZE = 10_000


def list_checkpoints(lake: Lake, kind: str, version: int | None = None) -> list[CheckpointRow]:
    """Return the rows of `kind` at `version` of the `checkpoints` table, oldest first."""
    rows = lake.read_rows("checkpoints", f"kind = {quote_literal(kind)}", version)
    return sorted(rows, key=lambda row: row.created_at)


def read_round_settings(lake: Lake) -> list[tuple[int, str]]:
    """Return each training round's version of `problems` and its settings as JSON, sorted by version."""
    condition = "table_version >= 0 AND settings IS NOT NULL"
    return sorted(lake.read_values("checkpoints", ["table_version", "settings"], condition))


def read_newest_diagnoses(lake: Lake, pool: Pool | None = None) -> Iterator[DiagnosisRow]:
    """Stream each problem's newest diagnosis, without `usage`, newest first. With `pool`, only that pool's problems."""
    columns = ", ".join(f'"{name}"' for name in DiagnosisRow.__struct_fields__ if name != "usage")
    pool_filter = f"WHERE pool = '{pool}'" if pool else ""
    sql = f"SELECT {columns} FROM ({NEWEST_DIAGNOSES_SQL.format('')}) {pool_filter} ORDER BY created_at DESC, id"
    for batch in lake.run_query(sql, "diagnoses").to_batches(_DECODE_BATCH_SIZE):
        yield from msgspec.convert(batch.to_pylist(), list[DiagnosisRow])


def read_reasoning(lake: Lake, problem_ids: Collection[str]) -> dict[str, str]:
    """Return the stored reasoning of those `problem_ids` that have one, by id."""
    condition = f"reasoning IS NOT NULL AND {build_large_in_condition('id', problem_ids)}"
    rows = lake.run_query(f"SELECT id, reasoning FROM problems WHERE {condition}", "problems").to_pylist()
    return {row["id"]: row["reasoning"] for row in rows}


def read_boundary_instance_ids(lake: Lake) -> set[str]:
    """Return the ids of the boundary instances: the problems that a model teacher failed to make harder.

    Rejections that do not depend on the quality of the child, such as a holdout match, do not count.
    """
    condition = (
        f"agent = '{Agent.INCREASE}' AND engine = '{Engine.MODEL}' AND parent_id IS NOT NULL AND reason NOT IN "
        f"('{RejectionReason.UNVERIFIED}', '{RejectionReason.HOLDOUT}', '{RejectionReason.TEMPLATE_CAP}')"
    )
    return {parent_id for (parent_id,) in lake.read_values("rejects", ["parent_id"], condition)}


def read_problems_including_excluded(lake: Lake, problem_ids: Collection[str]) -> list[Problem]:
    """Return the problems with these ids, even if they have been quarantined, withdrawn or superseded."""
    id_condition = build_in_condition("id", problem_ids)
    stored_problems = [row for table_name in PROBLEM_TABLES for row in lake.read_rows(table_name, id_condition)]
    deleted_condition = (
        f"reason IN ('{RejectionReason.WITHDRAWN}', '{RejectionReason.SUPERSEDED}')"
        f" AND {build_in_condition('problem_id', problem_ids)}"
    )
    deleted_rows = lake.read_values("rejects", ["problem"], deleted_condition)
    return stored_problems + [decode_problem(problem_json) for (problem_json,) in deleted_rows]

"""Finds rows that are inconsistent between tables, for the audit and for crash recovery."""

from ....schemas.outcomes import RejectionReason
from ..client import Lake

# Withdrawn and lost problems, which may have a diagnosis without a row in `problems` or `quarantine`.
_REMOVED_IDS_SQL = f"""(
SELECT problem_id FROM rejects WHERE reason IN ('{RejectionReason.WITHDRAWN}', '{RejectionReason.LOST}'))"""

_DIAGNOSED_ONLY_QUERY = f"""
SELECT DISTINCT d.problem_id AS id FROM diagnoses d LEFT ANTI JOIN problems p ON d.problem_id = p.id
WHERE d.problem_id NOT IN {_REMOVED_IDS_SQL} AND d.problem_id NOT IN (SELECT id FROM quarantine)"""

_PARTIAL_COMMIT_QUERY = f"""
SELECT problem_id FROM diagnoses WHERE created_at > (SELECT max(created_at) FROM problems)
EXCEPT SELECT id FROM problems EXCEPT SELECT id FROM quarantine EXCEPT SELECT id FROM seeds EXCEPT {_REMOVED_IDS_SQL}"""

# For each kind of fault, a query for the affected ids, and its tables. The tables are opened in the reverse of their
# write order, so that a concurrent commit cannot look like a fault.
_FAULT_QUERIES = {
    **{
        f"doubled in {table_name}": (f"SELECT id FROM {table_name} GROUP BY id HAVING count(*) > 1", [table_name])
        for table_name in ("problems", "quarantine", "diagnoses", "attempts", "rejects")
    },
    "both a row and a reject": (
        """SELECT p.id FROM problems p JOIN rejects r ON r.problem_id = p.id AND r.origin = p.origin
        WHERE r.reason NOT IN ('withdrawn', 'superseded')""",
        ["problems", "rejects"],
    ),
    "without its parent": (
        """SELECT c.id FROM problems c LEFT JOIN problems p ON c.parent_id = p.id WHERE c.agent != 'seed'
        AND (p.id IS NULL OR p.root_id != c.root_id OR p.depth + 1 != c.depth)""",
        ["problems"],
    ),
    "without a diagnosis": (
        "SELECT p.id FROM problems p LEFT ANTI JOIN diagnoses d ON d.problem_id = p.id",
        ["problems", "diagnoses"],
    ),
    "diagnosed without its attempts": (
        """SELECT d.id FROM diagnoses d
        LEFT JOIN (SELECT diagnosis_id, count(*) AS attempt_count FROM attempts GROUP BY 1) a ON a.diagnosis_id = d.id
        WHERE coalesce(a.attempt_count, 0) != d.attempts""",
        ["diagnoses", "attempts"],
    ),
}


def find_table_faults(lake: Lake) -> dict[str, list[str]]:
    """Return the ids of the affected rows for each kind of fault. A consistent lake gives only empty lists."""
    return {
        kind: lake.run_query(query, *table_names)["id"].to_pylist()
        for kind, (query, table_names) in _FAULT_QUERIES.items()
    }


def find_diagnosed_only_ids(lake: Lake) -> set[str]:
    """Return the ids with a diagnosis but no row in `problems` or `quarantine`, except withdrawn and lost problems."""
    rows = lake.run_query(_DIAGNOSED_ONLY_QUERY, "diagnoses", "problems", "quarantine", "rejects")
    return set(rows["id"].to_pylist())


def find_partially_committed_ids(lake: Lake) -> set[str]:
    """Return the ids of the problems whose last write was interrupted between `diagnoses` and `problems`.

    An earlier diagnosis without a row is a fault, which the audit reports. Seeds are omitted, since they are requeued.
    """
    rows = lake.run_query(_PARTIAL_COMMIT_QUERY, "diagnoses", "problems", "quarantine", "seeds", "rejects")
    return set(rows["problem_id"].to_pylist())

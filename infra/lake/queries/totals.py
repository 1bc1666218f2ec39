"""Queries that compute a factory's cumulative statistics from its tables."""

import msgspec

from ....schemas.outcomes import Usage
from ....schemas.settings.pipeline import OrderSettings
from ....schemas.statistics import PipelineStatistics, RowAttributes
from ..client import Lake
from .pass_rates import PassRateIndex

_ROW_COUNTS_SQL = """
SELECT agent, engine, subject, level, route, pass_rate, graph IS NOT NULL AS has_graph, count(*) AS rows
FROM problems GROUP BY 1, 2, 3, 4, 5, 6, 7"""
_REJECTION_COUNTS_SQL = "SELECT reason, count(*) AS rows FROM rejects GROUP BY 1 ORDER BY 2 DESC"
_ATTEMPT_COUNTS_SQL = "SELECT count(*) AS attempts, count(*) FILTER (WHERE truncated) AS truncated FROM attempts"
_USAGE_SQL = """
SELECT entry['stage'] AS stage, entry['role'] AS role, sum(entry['calls']) AS calls,
       sum(entry['prompt_tokens']) AS prompt_tokens, sum(entry['completion_tokens']) AS completion_tokens,
       sum(entry['cost']) AS cost
FROM (SELECT unnest(usage) AS entry FROM diagnoses UNION ALL SELECT unnest(usage) AS entry FROM rejects)
GROUP BY 1, 2 ORDER BY 1, 2"""


def read_statistics(lake: Lake, order: OrderSettings, min_attempts: int | None = None) -> PipelineStatistics:
    """Aggregate row counts and token usage. `min_attempts` is `Settings.required_attempts`."""
    rejection_counts = lake.run_query(_REJECTION_COUNTS_SQL, "rejects").to_pylist()
    statistics = PipelineStatistics(
        rejected={row["reason"]: row["rows"] for row in rejection_counts},
        usage=msgspec.convert(lake.run_query(_USAGE_SQL, "diagnoses", "rejects").to_pylist(), tuple[Usage, ...]),
        **lake.run_query(_ATTEMPT_COUNTS_SQL, "attempts").to_pylist()[0],
    )
    for row in lake.run_query(_ROW_COUNTS_SQL, "problems").to_pylist():
        row_count = row.pop("rows")
        attributes = RowAttributes(**row)
        statistics.add_rows(attributes, order.matches_row(attributes), row_count)
    PassRateIndex(lake, order, min_attempts).update_statistics(statistics)
    return statistics

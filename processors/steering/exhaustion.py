"""Detects and explains a run that cannot reach its goal."""

from collections import Counter
from collections.abc import Collection

from ...schemas.problem import Engine, Route
from ...schemas.statistics import PipelineStatistics

MAX_CONSECUTIVE_MISMATCHES = 3000  # generated rows that do not match the `[order]` filters


class MismatchCounter:
    """Counts the rows generated since the number of rows that match the order last changed."""

    def __init__(self, statistics: PipelineStatistics) -> None:
        self._matching_count = statistics.matching
        self._generated_count_at_last_match = statistics.generated_count

    def update_count(self, statistics: PipelineStatistics) -> int:
        """Return the number of consecutive mismatches, given the current `statistics`."""
        if statistics.matching != self._matching_count:
            self._matching_count = statistics.matching
            self._generated_count_at_last_match = statistics.generated_count
        return statistics.generated_count - self._generated_count_at_last_match


def describe_exhaustion(
    statistics: PipelineStatistics, engines: Collection[Engine], skipped_seed_count: int = 0
) -> str:
    """Return why the frontier has no task for `engines`, and what the user can do about it."""
    top_reasons = ", ".join(f"{reason} {count:,}" for reason, count in Counter(statistics.rejected).most_common(3))
    rejection_summary = f" (rejected: {top_reasons})" if top_reasons else ""
    if not statistics.seed_count and not skipped_seed_count:
        return f"no seed was accepted{rejection_summary}"
    if statistics.routes.get(Route.UNKNOWN) == statistics.seed_count + statistics.generated_count:
        return "none of the student's attempts could be graded; see the attempts table"
    if (
        Engine.MODEL not in engines
        and statistics.unread_seeds == statistics.seed_count
        and not statistics.generated_count
    ):
        return (
            "the exact engine cannot rewrite any seed: a hint needs a worked solution, and a composition needs two "
            "passed seeds with numeric answers; set --teacher, or add --tasks"
        )
    remedies = "add seeds or --tasks" if Engine.MODEL in engines else "add seeds, --tasks or --teacher"
    return f"no parent can produce more children{rejection_summary}; {remedies}, or raise steer.max_depth"

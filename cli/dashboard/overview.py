"""The data of the overview page: totals, rejections, the feed's history, abilities and the difficulty histogram."""

from datetime import UTC, datetime
from typing import Any

from ...infra.lake import Lake
from ...infra.lake.queries.feed_history import read_feed_history
from ...infra.lake.queries.overview import count_rejections, read_difficulty_histogram, read_recent_checkpoints
from ...infra.lake.queries.totals import read_statistics
from ...schemas.settings import Settings
from ..reporting.ability import estimate_abilities
from ..reporting.student_warning import describe_failing_student

_BINS_PER_DECADE = 10


def read_overview(lake: Lake, settings: Settings) -> dict[str, Any]:
    """Return the response of `/api/overview`. The call blocks while it scans whole tables."""
    read_at = datetime.now(UTC)
    statistics = read_statistics(lake, settings.order, settings.required_attempts)
    _, current_checkpoint = read_recent_checkpoints(lake, 1)
    return {
        "read_at": read_at,
        "seeds": statistics.seed_count,
        "generated": statistics.generated_count,
        "agents": statistics.agents,
        "routes": statistics.routes,
        "attempts": statistics.attempts,
        "truncated": statistics.truncated,
        "student_warning": describe_failing_student(lake),
        "tokens": statistics.tokens,
        "cost": statistics.cost,
        "reasons": count_rejections(lake),
        "feed": read_feed_history(lake),
        "current": current_checkpoint,
        "ability": estimate_abilities(lake, settings),
        "spread": read_difficulty_histogram(lake, current_checkpoint, _BINS_PER_DECADE),
        "bins_per_decade": _BINS_PER_DECADE,
    }

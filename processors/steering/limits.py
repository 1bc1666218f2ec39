"""Applies a run's row limit and budget: when to stop, and how many requests may be in flight until then."""

import math
from collections.abc import Sequence

from ...schemas.outcomes import Usage
from ...schemas.problem import Engine
from ...schemas.settings import Settings
from ...schemas.statistics import PipelineStatistics

_BASE_REQUEST_COUNT = 16
_TEACHER_OVERSUBSCRIPTION = 1.5  # extra requests, because a rejected teacher request is slow to replace
# A run stops early if one more call of average size would exceed the budget by more than this fraction.
_MAX_OVERSHOOT = 0.1
# Under a budget, this many requests may be in flight for each row from which the cost per row is estimated.
_REQUESTS_PER_SAMPLED_ROW = 4


def describe_reached_limit(settings: Settings, statistics: PipelineStatistics) -> str | None:
    """Return which limit in `settings` the run has reached, or None if it should continue."""
    if settings.measure and not statistics.unmeasured:
        return f"every problem has a pass rate from {settings.required_attempts} attempts"
    if not settings.measure and settings.rows is not None and statistics.matching >= settings.rows:
        return f"reached {settings.rows:,} rows"
    if settings.max_tokens is not None and statistics.tokens >= settings.max_tokens:
        return f"spent the budget of {settings.max_tokens:,} tokens"
    if settings.max_cost is not None and statistics.cost >= settings.max_cost:
        return f"spent the budget of {settings.max_cost:g}"
    spent_share = _compute_budget_share(settings, statistics.usage)
    call_share = max(
        (_compute_budget_share(settings, [usage]) / usage.calls for usage in statistics.usage if usage.calls), default=0
    )
    if spent_share + call_share > 1 + _MAX_OVERSHOOT:
        return f"spent {spent_share:.0%} of the budget, and one more call would take {call_share:.0%}"
    return None


def get_request_limit(settings: Settings, statistics: PipelineStatistics, engine: Engine) -> float:
    """Return the maximum number of requests in flight for `engine`, to minimize overshooting the limits."""
    if describe_reached_limit(settings, statistics):
        return 0
    request_limit = math.inf
    if settings.has_trainer and engine == Engine.EXACT:  # it costs no model call, and a batch must not wait for it
        return request_limit
    if engine == Engine.MODEL:
        # The limit grows with the teacher's stored rows, so that a teacher that produces none is detected cheaply.
        request_limit = _BASE_REQUEST_COUNT * (1 + statistics.engines.get(engine, 0))
    if settings.rows is not None:
        request_limit = min(request_limit, get_limit_for_rows(settings.rows, statistics, engine))
    if settings.max_tokens is not None or settings.max_cost is not None:
        request_limit = min(request_limit, _get_limit_for_budget(settings, statistics, engine))
    return request_limit


def get_limit_for_rows(row_limit: int, statistics: PipelineStatistics, engine: Engine) -> float:
    """Return the maximum number of requests in flight for `engine` under the limit of `row_limit` rows."""
    rows_per_match = (statistics.generated_count + _BASE_REQUEST_COUNT) / (statistics.matching + _BASE_REQUEST_COUNT)
    remaining_count = row_limit - statistics.matching
    if engine == Engine.MODEL:
        # The exact engine fills its share of the remaining rows first, so the teacher would be paid for surplus ones.
        exact_share = statistics.engines.get(Engine.EXACT, 0) / (statistics.generated_count + _BASE_REQUEST_COUNT)
        remaining_count *= (1 - exact_share) * _TEACHER_OVERSUBSCRIPTION
    # At most a third of the rows are requested at once, so that even a small run has several generations.
    # That bound ignores `rows_per_match`: if few parents match the order, more requests would go to the other parents.
    generation_size = max(row_limit, statistics.generated_count) / 3
    return max(_BASE_REQUEST_COUNT, min(rows_per_match * remaining_count, generation_size))


def _get_limit_for_budget(settings: Settings, statistics: PipelineStatistics, engine: Engine) -> float:
    if engine == Engine.MODEL:
        row_count = statistics.engines.get(engine, 0)
        usages = [usage for usage in statistics.usage if usage.role != "student"]
    else:
        row_count = statistics.seed_count + statistics.generated_count
        usages = [usage for usage in statistics.usage if usage.role == "student"]
    # Rejects and dead letters also cost tokens, so there can be an estimate before there is a row.
    sample_size = max(1, row_count)
    if share_per_row := _compute_budget_share(settings, usages) / sample_size:
        affordable_count = (1 - _compute_budget_share(settings, statistics.usage)) / share_per_row
        return min(max(1, affordable_count / 2), _REQUESTS_PER_SAMPLED_ROW * sample_size)
    return math.inf if row_count else 1  # a single request of unknown cost may take most of the budget


def _compute_budget_share(settings: Settings, usages: Sequence[Usage]) -> float:
    """Return the larger of the fractions of `max_tokens` and of `max_cost` that `usages` take."""
    return max(
        sum(usage.tokens for usage in usages) / (settings.max_tokens or math.inf),
        sum(usage.cost for usage in usages) / (settings.max_cost or math.inf),
    )

"""Detects a run in which the student's token limit, and not its answers, decides most routes."""

from collections import deque
from collections.abc import Iterable

from msgspec.structs import replace

from ...schemas.events import StoredProblem
from ...schemas.model_profile import ModelProfile
from ..statistics import compute_wilson_interval

_MIN_PROBLEM_COUNT = 16
# Long enough to include the slowest replies in flight, which are the truncated ones and are committed together.
_WINDOW_SIZE = 2000


class TruncationMonitor:
    """Counts the recent problems of this run that were routed down only because of truncated attempts."""

    def __init__(self, max_share: float) -> None:
        self._max_share = max_share
        self._flags = deque[bool](maxlen=_WINDOW_SIZE)

    def add_problems(self, stored_problems: Iterable[StoredProblem]) -> None:
        self._flags.extend(stored_problem.is_length_limited for stored_problem in stored_problems)

    @property
    def exceeds_limit(self) -> bool:
        """Whether their share is above `max_share`, with 95% confidence."""
        if len(self._flags) < _MIN_PROBLEM_COUNT:
            return False
        lower_bound, _ = compute_wilson_interval(sum(self._flags), len(self._flags))
        return lower_bound > self._max_share

    def describe_excess(self, profile: ModelProfile | None) -> str:
        """Return the counts and the settings to change. `profile` is None if another worker runs the student."""
        limit, remedy = "its token limit", "raise student.max_tokens"
        if profile is not None:
            limit = f"its limit of {profile.token_budget:,} tokens"
            suggested_limit = max(2 * profile.token_budget, replace(profile, max_tokens=None).token_budget)
            remedy = f"pass --set student.max_tokens={suggested_limit}"
            if profile.context_length is not None and suggested_limit >= profile.context_length:
                remedy += f", and serve a context above {suggested_limit:,} tokens (in vLLM, --max-model-len)"
        return (
            f"{sum(self._flags):,} of the last {len(self._flags):,} problems were routed down only because the "
            f"student's replies were truncated at {limit}, so the routes measure length, not ability; {remedy}; "
            "or, to count a long reply as a failure, set solve.max_truncated_share=1"
        )

"""The rule that decides which problems must not be stored, shown to a teacher, trained on or exported."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field

from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Problem
from ...schemas.revisions import SUPERSEDED_REJECTION, is_superseded
from ...schemas.settings.screening import ScreeningSettings
from .screen import Screen


class HoldoutMatcher:
    """Matches statements against holdouts, given as (id, statement, source)."""

    def __init__(self, holdouts: Iterable[tuple[str, str, str]] = ()) -> None:
        sorted_holdouts = sorted(holdouts)  # insertion order affects matching, which must be deterministic
        self.ids = frozenset(holdout_id for holdout_id, _, _ in sorted_holdouts)
        self._screen = Screen.from_holdouts((holdout[1:] for holdout in sorted_holdouts), ScreeningSettings())

    def find_source(self, statement: str) -> str | None:
        """Return the source of a holdout that `statement` copies, or None."""
        return self._screen.find_holdout_match(statement)

    def find_matching_ids(self, statements: Iterable[tuple[str, str]]) -> set[str]:
        """Return the id of each (id, statement) that copies a holdout. With no holdouts, `statements` is not read."""
        if not self.ids:
            return set()
        return {problem_id for problem_id, statement in statements if self.find_source(statement) is not None}


@dataclass(frozen=True, kw_only=True)
class ExclusionPolicy:
    """Excludes copies of holdouts, problems rejected in review, superseded labels, and the descendants of all three.

    The components of a composed row count as its ancestors. A problem has only the ids of its ancestors, so
    `held_out_ids` must list the stored problems that copy a holdout.
    """

    holdouts: HoldoutMatcher = field(default_factory=HoldoutMatcher)
    held_out_ids: Set[str] = frozenset()
    rejected_ids: Set[str] = frozenset()
    seed_revisions: Mapping[str, int] = field(default_factory=dict)  # the newest revision of each corrected seed

    def get_exclusion_reason(self, problem: Problem, *, match_statement: bool = True) -> Rejection | None:
        """Return why `problem` is excluded, or None. `WITHDRAWN` and `SUPERSEDED` take precedence over `HOLDOUT`.

        Pass `match_statement=False` to skip the text match if `held_out_ids` already covers `problem`.
        """
        lineage = problem.lineage
        if not self.rejected_ids.isdisjoint(lineage):
            return Rejection(RejectionReason.WITHDRAWN, "it or an ancestor was rejected in review")
        if is_superseded(problem, self.seed_revisions):
            return SUPERSEDED_REJECTION
        if match_statement and (source := self.holdouts.find_source(problem.statement)) is not None:
            return Rejection(RejectionReason.HOLDOUT, f"matches {source}")
        if self.is_held_out(lineage):
            return Rejection(RejectionReason.HOLDOUT, "it or an ancestor matches a holdout")
        return None

    def is_held_out(self, lineage: Iterable[str]) -> bool:
        """Return whether any id in `lineage` is a holdout or a stored copy of one."""
        return any(problem_id in self.held_out_ids or problem_id in self.holdouts.ids for problem_id in lineage)

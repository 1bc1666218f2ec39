"""Review of sampled problems: recording verdicts, withdrawing rejected problems, and measuring label precision."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from ...infra.lake import Lake
from ...infra.lake.queries.reviews import (
    Stratum,
    count_rows_by_stratum,
    delete_reviews,
    get_rejected_ids,
    read_reviews,
    sample_unreviewed_problems,
)
from ...infra.lake.withdrawal import delete_rejected_problems
from ...infra.lake.writer import COMMITS_PER_COMPACTION
from ...processors.calibration import Calibration, get_current_reviews
from ...processors.statistics import compute_wilson_interval
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.tables import ProblemRow, ReviewRow, ReviewVerdict
from ...schemas.text import compute_hash, sanitize_text
from .problems import find_problem, is_withdrawn, render_problem

_SAMPLE_SIZE = 20
_WITHDRAWAL_POLL_INTERVAL_S = 0.5
_WITHDRAWAL_RETRY_DELAY_S = 10

log = logging.getLogger(__name__)

type ProblemId = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
type SampleCursor = tuple[str | None, str | None, ProblemId]  # engine, evidence, and the highest id sampled so far


class ReviewRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """The body of `POST /api/reviews`."""

    problem_id: ProblemId
    verdict: ReviewVerdict
    sampled: bool  # False for a problem that the reviewer selected from the problem list
    level: Annotated[int, Meta(ge=1, le=10)] | None = None
    note: Annotated[str, Meta(max_length=2000)] = ""

    def __post_init__(self) -> None:
        if (self.verdict == ReviewVerdict.RELEVEL) != (self.level is not None):
            raise ValueError("`level` is required with the verdict relevel, and not allowed with any other")
        if not self.sampled and self.verdict != ReviewVerdict.REJECT:
            raise ValueError("a problem outside the sample can only be rejected")


class ReviewService:
    """A blocking, thread-safe service that caches the `reviews` table."""

    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self._lock = threading.RLock()
        self._cached_version = -1
        self._reviews: list[ReviewRow] = []

    def get_reviews(self) -> list[ReviewRow]:
        """Return all reviews, including those that other dashboards recorded."""
        with self._lock:
            if (version := self._lake.get_version("reviews")) != self._cached_version:
                self._reviews, self._cached_version = read_reviews(self._lake), version
            return self._reviews

    def get_rejected_ids(self) -> set[str]:
        return get_rejected_ids(self.get_reviews())

    def sample_problems(self, cursors: Iterable[SampleCursor] = ()) -> list[dict[str, Any]]:
        """Return up to `_SAMPLE_SIZE` unreviewed problems, typeset and stratified by (engine, evidence)."""
        rejected_ids = self.get_rejected_ids()
        stratum_sizes = count_rows_by_stratum(self._lake)
        after_ids = {(engine, evidence): problem_id for engine, evidence, problem_id in cursors}
        rows = sample_unreviewed_problems(self._lake, stratum_sizes, self.get_reviews(), _SAMPLE_SIZE, after_ids)
        return [render_problem(row) for row in rows if not is_withdrawn(row.id, row.lineage, rejected_ids)]

    def record_review(self, request: ReviewRequest) -> None:
        """Commit the review. The sink or `run_withdrawal_loop` later deletes a rejected problem."""
        with self._lock:
            problem = find_problem(self._lake, request.problem_id, self.get_rejected_ids())
            self._lake.append_rows("reviews", [_build_review_row(request, problem, self._reviews)])
            if self._cached_version > 0 and (self._cached_version + 1) % COMMITS_PER_COMPACTION == 0:
                self._lake.compact_table("reviews")

    def remove_reviews(self, problem_id: str) -> None:
        """Delete the verdicts on a problem. Raise `ProblemNotFoundError` if it is withdrawn, which is permanent."""
        with self._lock:
            delete_reviews(self._lake, find_problem(self._lake, problem_id, self.get_rejected_ids()).id)

    def compute_metrics(self) -> dict[str, Any]:
        """Return the label precision per (engine, evidence), and the difficulty correction factors other than 1."""
        all_reviews = self.get_reviews()
        reviews, calibration = get_current_reviews(all_reviews), Calibration(all_reviews)
        review_counts = Counter[Stratum]((review.engine, review.evidence) for review in reviews)
        correct_counts = Counter[Stratum](
            (review.engine, review.evidence) for review in reviews if review.verdict != ReviewVerdict.REJECT
        )
        stratum_sizes = dict.fromkeys(review_counts, 0) | count_rows_by_stratum(self._lake)
        level_counts = Counter((review.engine, review.subject or "") for review in reviews if review.level)
        return {
            "precision": [
                _summarize_stratum(stratum, stratum_sizes[stratum], review_counts[stratum], correct_counts[stratum])
                for stratum in sorted(stratum_sizes, key=lambda stratum: (stratum[0] or "", stratum[1] or ""))
            ],
            "corrections": [
                {"engine": engine, "subject": subject, "verdicts": count, "factor": factor}
                for (engine, subject), count in level_counts.most_common()
                if (factor := calibration.get_factor(engine, subject)) != 1
            ],
        }

    def run_withdrawal_loop(self, stop_event: threading.Event, is_sink_running: Callable[[], bool]) -> None:
        """Delete rejected problems whenever no sink is running, until one iteration after `stop_event` is set."""
        deleted_ids: set[str] = set()
        is_last_iteration = False
        while not is_last_iteration:
            is_last_iteration = stop_event.wait(_WITHDRAWAL_POLL_INTERVAL_S)
            try:
                if (rejected_ids := self.get_rejected_ids()) != deleted_ids and not is_sink_running():
                    delete_rejected_problems(self._lake)
                    deleted_ids = rejected_ids
            except (ServiceUnavailableError, UserError) as error:
                log.warning("Deleting rejected problems failed and will be retried: %s", error)
                stop_event.wait(_WITHDRAWAL_RETRY_DELAY_S)


def _build_review_row(request: ReviewRequest, problem: ProblemRow, reviews: Sequence[ReviewRow]) -> ReviewRow:
    now = datetime.now(UTC)
    row = ReviewRow(
        id=compute_hash(problem.id, request.verdict, now),
        problem_id=problem.id,
        verdict=request.verdict,
        note=sanitize_text(request.note),
        created_at=now,
    )
    if not request.sampled:
        return row
    # The row stores the rating without the correction that applied when the problem was created. Otherwise each
    # correction would reduce the measured error that it is fitted to.
    calibration = Calibration(review for review in reviews if review.created_at < problem.created_at)
    return replace(
        row,
        level=problem.level if request.verdict == ReviewVerdict.ACCEPT else request.level,
        engine=problem.engine,
        evidence=problem.evidence,
        subject=problem.subject,
        difficulty=calibration.revert_correction(problem).difficulty,
    )


def _summarize_stratum(stratum: Stratum, row_count: int, review_count: int, correct_count: int) -> dict[str, Any]:
    engine, evidence = stratum
    return {
        "engine": engine,
        "evidence": evidence,
        "rows": row_count,
        "judged": review_count,
        "right": correct_count,
        "interval": compute_wilson_interval(correct_count, review_count) if review_count else None,
    }

"""STEER's checks of the models' results: a teacher whose problems are all rejected, and a truncated student."""

import logging
from collections.abc import Mapping

from ...processors.steering import RequestPlanner
from ...processors.steering.truncation import TruncationMonitor
from ...schemas.events import CommitEvent
from ...schemas.model_spec import BackendKind
from ...schemas.settings import Settings
from ..runtime.metered_model import MeteredModel

log = logging.getLogger(__name__)


class ModelChecks:
    def __init__(self, settings: Settings, models: Mapping[str, MeteredModel], planner: RequestPlanner) -> None:
        self._planner = planner
        self._student = models["student"].model if "student" in models else None
        self._student_spec = settings.resolve_role("student").spec
        self._has_trainer = settings.has_trainer
        self._truncation = TruncationMonitor(settings.solve.max_truncated_share)
        self._was_teacher_failing = False
        self._has_reported_truncation = False

    def record_commit(self, event: CommitEvent) -> None:
        """Count the routes in `event`. Call this before the planner has seen it."""
        # A problem that an earlier run sent may have been attempted with another token limit.
        self._truncation.add_problems(
            stored for stored in event.stored if self._planner.is_in_flight(stored.problem.origin)
        )

    def warn_if_teacher_failing(self) -> None:
        if self._planner.is_teacher_failing and not self._was_teacher_failing:
            failure_counts = self._planner.teacher_failure_counts
            reasons = ", ".join(f"{reason} ({count})" for reason, count in failure_counts.most_common(3))
            log.warning("The teacher's last %d problems were all rejected: %s", failure_counts.total(), reasons)
        self._was_teacher_failing = self._planner.is_teacher_failing

    def check_truncation(self) -> str | None:
        """Return, at most once, why the run must stop because its routes mostly measure length.

        A model on transformers that does not reason only gets a warning: its token limit is small on purpose, to save
        CPU time, and its long replies are mostly repetition loops.
        """
        if self._has_reported_truncation or not self._truncation.exceeds_limit:
            return None
        self._has_reported_truncation = True
        profile = self._student and self._student.profile
        reason = self._truncation.describe_excess(profile)
        if self._has_trainer:  # stopping the feed would stop the training
            log.warning("Truncated rollouts decide many routes; consider a higher completion limit in the trainer")
            return None
        is_local = self._student_spec is not None and self._student_spec.kind == BackendKind.TRANSFORMERS
        if is_local and not (profile and profile.is_reasoning_model):
            log.warning("%s", reason)
            return None
        return reason

"""An index of the problems that have a pass rate for the current student, and of those that match `[order]`."""

from ....schemas.outcomes import Diagnosis
from ....schemas.problem import Problem
from ....schemas.settings.pipeline import OrderSettings
from ....schemas.statistics import PipelineStatistics, RowAttributes
from ..client import Lake
from .students import Student, StudentHistory

# A Delta transaction id of `problems`. Its version is the time, in microseconds, of the last batch with only retests.
RETESTS_TRANSACTION_ID = "funicular.retests"
_DIAGNOSES_SQL = "SELECT problem_id, checkpoint, attempts, pass_rate FROM diagnoses ORDER BY created_at"


class PassRateIndex:
    """An incrementally updated index. It is disabled if `min_attempts` is None, as in a run without pass rates."""

    def __init__(self, lake: Lake, order: OrderSettings, min_attempts: int | None) -> None:
        self._lake = lake
        self._order = order
        self._min_attempts = min_attempts
        self._student = Student(None, frozenset())
        self._checkpoints_version: int | None = None  # None if the index must be loaded from the tables
        self._other_checkpoints: set[str] = set()  # checkpoints of earlier students
        self._matching_ids: set[str] = set()
        # For each problem without a pass rate: whether it matches all `[order]` filters except those on the pass rate.
        self._can_match_by_unmeasured_id: dict[str, bool] = {}
        self._is_dirty = True

    def add_diagnosis(self, problem: Problem, diagnosis: Diagnosis, is_new_problem: bool) -> None:
        """Update the index for a diagnosis that is being committed."""
        if self._min_attempts is None:
            return
        self._is_dirty = True
        attributes = _create_attributes(problem.agent, problem.engine, problem.subject, problem.level)
        if self._student.has_measured(diagnosis.checkpoint, diagnosis.attempts, self._min_attempts):
            self._add_measured_problem(problem.id, attributes._replace(pass_rate=diagnosis.pass_rate))
        elif is_new_problem:
            self._add_unmeasured_problem(problem.id, attributes)
        if diagnosis.checkpoint not in self._student.checkpoints | self._other_checkpoints:
            # The checkpoint is unknown. The reload determines whether it belongs to the current student.
            self._other_checkpoints.add(diagnosis.checkpoint)
            self.invalidate()

    def invalidate(self) -> None:
        """Reload the index from the tables at its next use, for example after rows were deleted."""
        self._checkpoints_version, self._is_dirty = None, True

    def update_statistics(self, statistics: PipelineStatistics) -> None:
        """Set `statistics.matching` and `statistics.unmeasured`. Call it after the added diagnoses are committed."""
        if self._min_attempts is not None:
            self._reload_if_stale(self._min_attempts)
            statistics.matching = len(self._matching_ids)
            statistics.unmeasured = len(self._can_match_by_unmeasured_id)

    def list_unmeasured(self, only_in_order: bool) -> list[str]:
        """Return the sorted ids of the problems without a pass rate. Ids are hashes, so sorting shuffles them.

        If `only_in_order` is true, omit the problems that cannot match the `[order]` filters at any pass rate.
        """
        if self._min_attempts is not None:
            self._reload_if_stale(self._min_attempts)
        return sorted(
            problem_id
            for problem_id, can_match in self._can_match_by_unmeasured_id.items()
            if can_match or not only_in_order
        )

    def _reload_if_stale(self, min_attempts: int) -> None:
        if not self._is_dirty:
            return
        version = self._lake.get_version("checkpoints")
        if version != self._checkpoints_version:
            self._load_index(min_attempts)
        self._checkpoints_version, self._is_dirty = version, False

    def _load_index(self, min_attempts: int) -> None:
        self._student = StudentHistory(self._lake).get_student()
        self._matching_ids, self._can_match_by_unmeasured_id = set(), {}
        pass_rates: dict[str, float | None] = {}
        for batch in self._lake.run_query(_DIAGNOSES_SQL, "diagnoses").to_batches():
            for problem_id, checkpoint, attempt_count, pass_rate in zip(*batch.to_pydict().values(), strict=True):
                if self._student.has_measured(checkpoint, attempt_count, min_attempts):
                    pass_rates[problem_id] = pass_rate
        for problem_id, *attribute_values in self._lake.read_values(
            "problems", ["id", "agent", "engine", "subject", "level"]
        ):
            if problem_id in pass_rates:
                self._add_measured_problem(
                    problem_id, _create_attributes(*attribute_values, pass_rate=pass_rates[problem_id])
                )
            else:
                self._add_unmeasured_problem(problem_id, _create_attributes(*attribute_values))

    def _add_measured_problem(self, problem_id: str, attributes: RowAttributes) -> None:
        self._can_match_by_unmeasured_id.pop(problem_id, None)
        if self._order.matches_row(attributes):
            self._matching_ids.add(problem_id)
        else:
            self._matching_ids.discard(problem_id)

    def _add_unmeasured_problem(self, problem_id: str, attributes: RowAttributes) -> None:
        best_case_attributes = attributes._replace(pass_rate=self._order.min_pass_rate)
        self._can_match_by_unmeasured_id[problem_id] = self._order.matches_row(best_case_attributes)
        if self._order.matches_row(attributes):  # possible only if `[order]` does not limit the pass rate
            self._matching_ids.add(problem_id)


def _create_attributes(
    agent: str, engine: str | None, subject: str, level: int | None, pass_rate: float | None = None
) -> RowAttributes:
    """Return attributes with placeholders for `route` and `has_graph`, which the `[order]` filters ignore."""
    return RowAttributes(agent, engine, subject, level, route="", pass_rate=pass_rate, has_graph=False)

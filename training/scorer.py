"""The scorer's training job: fits a value network to the pass rates of one student checkpoint."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..infra.lake import Lake
from ..infra.lake.queries.students import StudentHistory
from ..infra.lake.queries.training import list_checkpoints
from ..processors.student_prompt import build_student_messages
from ..schemas.checkpoint_labels import get_checkpoint_id
from ..schemas.checkpoints import CheckpointKind
from ..schemas.settings import Settings
from .pass_rate_predictor import predict_pass_rates
from .plan import Metrics, RoundData, RoundPlan
from .pools import DiagnosedProblem, read_pools
from .profiles import read_profiled_model
from .registry import RoundSkippedError, require_base_weights
from .runtime import call_trainer, get_trainer_process, run_on_main_process

_MIN_ROW_COUNT = 40


def compute_auc(scores: Sequence[float], pass_rates: Sequence[float]) -> float | None:
    """Return the probability that a passed attempt scores above a failed one, with equal weight for each problem.

    Ties count as half. Return None unless there are both passes and failures.
    """
    _, score_ranks = np.unique(scores, return_inverse=True)
    pass_weights = np.bincount(score_ranks, pass_rates)
    failure_weights = np.bincount(score_ranks, 1 - np.asarray(pass_rates))
    pair_weight = pass_weights.sum() * failure_weights.sum()
    return float(pass_weights @ (failure_weights.cumsum() - failure_weights / 2) / pair_weight) if pair_weight else None


class ScorerJob:
    """The `TrainingJob` of the scorer. Its score is the AUC on held-out rows."""

    def __init__(self, settings: Settings, lake: Lake) -> None:
        self._settings = settings
        self._lake = lake

    def select_batch(self, version: int, training_counts: Mapping[str, int], random_seed: int) -> RoundData:
        """Select the graded rows of one student checkpoint: the most recent with at least `_MIN_ROW_COUNT` rows."""
        pools = read_pools(self._lake, self._settings, version)
        student_checkpoints = StudentHistory(self._lake).get_student(self._settings.prompt).checkpoints
        graded_rows = [
            row
            for row in reversed(pools.rows)
            if row.diagnosis.checkpoint in student_checkpoints and row.diagnosis.pass_rate is not None
        ]
        row_counts = Counter(row.diagnosis.checkpoint for row in graded_rows)
        checkpoint_id = next((name for name, row_count in row_counts.items() if row_count >= _MIN_ROW_COUNT), None)
        if checkpoint_id is None:
            raise RoundSkippedError(
                f"a scorer needs {_MIN_ROW_COUNT} graded rows from one checkpoint; generate some with `funicular run`"
            )
        rows = [row for row in graded_rows if row.diagnosis.checkpoint == checkpoint_id]
        pass_rates = _get_pass_rates(rows)
        if compute_auc(pass_rates, pass_rates) is None:
            raise RoundSkippedError(
                f"a scorer needs both passes and failures, but {checkpoint_id} has passed all or none of its attempts"
            )
        paths_by_id = {row.id: row.path for row in list_checkpoints(self._lake, CheckpointKind.STUDENT)}
        return RoundData(
            rows=rows,
            held_out=[
                row
                for row in pools.held_out
                if row.diagnosis.checkpoint == checkpoint_id and row.diagnosis.pass_rate is not None
            ],
            student=paths_by_id.get(get_checkpoint_id(checkpoint_id))
            or require_base_weights(self._settings, CheckpointKind.STUDENT),
        )

    def fit_model(self, plan: RoundPlan, work_directory: Path) -> tuple[Path, Metrics]:
        rows, output_directory = plan.batch.rows, work_directory / "result"
        prompts = [
            build_student_messages(row.problem.statement, row.problem.domain, self._settings.prompt) for row in rows
        ]
        root_ids = [row.problem.root_id for row in rows]
        student = read_profiled_model(self._settings, "student", plan.batch.student or "")
        arguments = student, prompts, _get_pass_rates(rows), root_ids, output_directory
        run_on_main_process(
            self._settings, lambda: call_trainer(self._settings, "value_network:fit_scorer", *arguments)
        )
        return output_directory, {}

    def compute_scores(self, plan: RoundPlan, checkpoint_directory: Path) -> tuple[float | None, float | None]:
        process, prompt = get_trainer_process(self._settings), self._settings.prompt
        problems, pass_rates = [row.problem for row in plan.batch.held_out], _get_pass_rates(plan.batch.held_out)
        if plan.parent:
            baseline_predictions = predict_pass_rates(process, plan.initial_weights, problems, prompt)
        else:  # the first scorer is compared with a heuristic baseline: shorter statements are easier
            baseline_predictions = [-len(problem.statement) for problem in problems]
        predictions = predict_pass_rates(process, str(checkpoint_directory), problems, prompt)
        return compute_auc(predictions, pass_rates), compute_auc(baseline_predictions, pass_rates)


def _get_pass_rates(rows: Sequence[DiagnosedProblem]) -> list[float]:
    return [row.diagnosis.pass_rate or 0.0 for row in rows]

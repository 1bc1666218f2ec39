"""Runs one training round of any kind: lock, plan, fit, score, and record the checkpoint."""

import logging
import shutil
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..infra.files import write_atomically
from ..infra.lake import Lake
from ..infra.lake.queries.students import StudentHistory
from ..infra.lake.queries.training import list_checkpoints
from ..infra.lake.retention import record_used_version
from ..infra.locks import lock_file
from ..schemas.checkpoints import CheckpointKind, CheckpointRow
from ..schemas.errors import UserError
from ..schemas.lineage import get_family_ids
from ..schemas.settings import Settings
from ..schemas.settings.training import PromotionPolicy
from ..schemas.text import compute_hash, derive_random_seed
from . import registry
from .devices import get_training_gpus
from .exclusions import filter_excluded_problems
from .feed_round import read_sampled_ids
from .generator import GeneratorJob
from .plan import Metrics, PromptFormat, RoundPlan, TrainingJob
from .registry import RoundSkippedError
from .runtime import run_on_main_process
from .scorer import ScorerJob
from .splits import FamilySplit
from .student import StudentJob

log = logging.getLogger(__name__)

_JOB_TYPES: dict[CheckpointKind, type[TrainingJob]] = {
    CheckpointKind.STUDENT: StudentJob,
    CheckpointKind.GENERATOR: GeneratorJob,
    CheckpointKind.SCORER: ScorerJob,
}
_METRICS_FILE = "metrics.json"
# An interrupted round resumes if only these training settings have changed. Any other change restarts it.
_SETTINGS_IGNORED_ON_RESUME = (
    "promote",
    "tolerance",
    "min_new_rows",
    "save_steps",
    "scorer_device",
    "rollouts",
    "rollout_gpus",
    "rollout_memory_share",
)


def train(kind: str, settings: Settings, min_new_rows: int = 0) -> CheckpointRow:
    """Train and record one round of `kind`, or resume an interrupted one. Call this outside any event loop.

    Raise RoundSkippedError if another job holds the lock, if there is no training data, or if `problems` has gained
    fewer than `min_new_rows` rows since the last round.
    """
    training_round, gpus = _TrainingRound(CheckpointKind(kind), settings), get_training_gpus(settings)
    with ExitStack() as exit_stack:
        run_on_main_process(settings, lambda: training_round.acquire_lock(exit_stack))
        plan = run_on_main_process(settings, lambda: training_round.prepare_plan(min_new_rows))
        if not run_on_main_process(settings, training_round.get_checkpoint_directory(plan).exists):
            log.info("Training on %s", f"the GPUs {list(gpus)}" if gpus else "the CPU, since no NVIDIA GPU is visible")
            output_directory, metrics = training_round.job.fit_model(plan, training_round.work_directory)
            run_on_main_process(settings, lambda: training_round.save_checkpoint(plan, output_directory, metrics))
        return run_on_main_process(settings, lambda: training_round.finish_round(plan))


class _TrainingRound:
    """The steps of a round that are common to all jobs. They run only on rank 0."""

    def __init__(self, kind: CheckpointKind, settings: Settings) -> None:
        self._kind = kind
        self._settings = settings.training
        self._lake = Lake(settings.lake_uri)
        self._lake.open_table("checkpoints")  # reports a wrong --home before any directory is created
        self._base_weights = registry.require_base_weights(settings, kind)
        roles = ("student", "teacher") if kind == CheckpointKind.GENERATOR else ("student",)
        template_arguments = {role: settings.resolve_role(role).template_arguments for role in roles}
        self._prompt_format = PromptFormat(settings.prompt, template_arguments)
        self.job = _JOB_TYPES[kind](settings, self._lake)
        root_directory = settings.training.folder or settings.home_path / "checkpoints"
        self._root_directory = Path(root_directory).expanduser().resolve()
        self.work_directory = self._root_directory / f"{kind}.unfinished"
        self._plan_path = self.work_directory / "plan.json"

    def get_checkpoint_directory(self, plan: RoundPlan) -> Path:
        return self._root_directory / plan.id

    def acquire_lock(self, exit_stack: ExitStack) -> None:
        """Lock this kind's rounds until `exit_stack` closes or this process exits."""
        try:
            exit_stack.enter_context(lock_file(self._root_directory / f"{self._kind}.lock", blocking=False))
        except BlockingIOError:
            raise RoundSkippedError(
                f"another job is training the {self._kind} in {self._root_directory}; wait for it to finish"
            ) from None
        except OSError as error:
            raise UserError(f"cannot write checkpoints: {error}; set training.folder") from error

    def prepare_plan(self, min_new_rows: int) -> RoundPlan:
        """Return the plan of an interrupted round if it can resume. Otherwise create and save a new plan."""
        last_checkpoint = max(list_checkpoints(self._lake, self._kind), key=lambda row: row.round, default=None)
        round_number = (last_checkpoint.round if last_checkpoint else 0) + 1
        parent = registry.get_active_checkpoint(self._lake, self._kind)
        if plan := self._load_resumable_plan(round_number, parent):
            log.info("Resuming %s", plan.id)
            return plan
        version = self._lake.get_version("problems")
        row_count = self._lake.read_arrow("problems", ["id"], version=version).num_rows
        new_row_count = max(0, row_count - (last_checkpoint.table_rows if last_checkpoint else 0))
        if new_row_count < min_new_rows:
            raise RoundSkippedError(f"only {new_row_count} rows are new, and min_new_rows is {min_new_rows}")
        plan = self._create_plan(round_number, parent, version, row_count)
        record_used_version(self._lake, version)
        shutil.rmtree(self.work_directory, ignore_errors=True)
        self.work_directory.mkdir()
        with write_atomically(self._plan_path) as file:
            file.write(msgspec.json.encode(plan))
        source = f"{len(plan.batch.rows)} rows of version {version}" if plan.batch.rows else "the feed"
        log.info("Training %s on %s", plan.id, source)
        return plan

    def save_checkpoint(self, plan: RoundPlan, output_directory: Path, metrics: Metrics) -> None:
        """Add the metadata files to `output_directory`, and atomically rename it to the checkpoint directory."""
        training_counts = Counter(registry.read_training_counts(plan.parent))
        training_counts.update(self._read_trained_ids(plan))
        (output_directory / registry.TRAINED_ROWS_FILE).write_bytes(msgspec.json.encode(training_counts))
        (output_directory / _METRICS_FILE).write_bytes(msgspec.json.encode(metrics))
        output_directory.rename(self.get_checkpoint_directory(plan))

    def finish_round(self, plan: RoundPlan) -> CheckpointRow:
        """Score the saved checkpoint, decide its promotion, record it, and delete the work directory."""
        checkpoint_directory, held_out_count = self.get_checkpoint_directory(plan), len(plan.batch.held_out)
        score = parent_score = None
        if held_out_count:
            log.info("Scoring %s on %d held-out rows", plan.id, held_out_count)
            score, parent_score = self.job.compute_scores(plan, checkpoint_directory)
        is_promoted, note = self._decide_promotion(plan, score, parent_score)
        checkpoint = CheckpointRow(
            id=plan.id,
            kind=self._kind.value,
            path=str(checkpoint_directory),
            promoted=is_promoted,
            note=note,
            round=plan.round,
            base=plan.base,
            parent_id=plan.parent and plan.parent.id,
            table_version=plan.table_version,
            table_rows=plan.table_rows,
            rows=len(self._read_trained_ids(plan)),
            held_out_rows=held_out_count,
            score=score,
            parent_score=parent_score,
            settings=msgspec.json.encode(self._settings).decode(),
            metrics=(checkpoint_directory / _METRICS_FILE).read_text(),
            created_at=datetime.now(UTC),
        )
        checkpoint = registry.record_checkpoint(self._lake, checkpoint, registry.read_training_counts(checkpoint))
        shutil.rmtree(self.work_directory)
        return checkpoint

    def _load_resumable_plan(self, round_number: int, parent: CheckpointRow | None) -> RoundPlan | None:
        """Return the saved plan, or None if there is none or its inputs have changed."""
        if not self._plan_path.is_file():
            return None
        plan = msgspec.json.decode(self._plan_path.read_bytes(), type=RoundPlan)
        ignored_settings = {name: getattr(self._settings, name) for name in _SETTINGS_IGNORED_ON_RESUME}
        planned_inputs = plan.round, plan.parent, plan.base, replace(plan.settings, **ignored_settings)
        is_unchanged = planned_inputs == (round_number, parent, self._base_weights, self._settings)
        is_unchanged &= plan.prompt_format in (None, self._prompt_format)
        problems = [row.problem for row in plan.batch.rows]
        are_rows_allowed = len(filter_excluded_problems(self._lake, problems)) == len(problems)
        if is_unchanged and are_rows_allowed and not self._has_student_changed(plan):
            return plan
        if plan.round == round_number:
            log.info("Restarting %s: its settings, prompt, parent, rows or student have changed", plan.id)
            # The interrupted job may have saved this checkpoint without recording it.
            shutil.rmtree(self.get_checkpoint_directory(plan), ignore_errors=True)
        return None

    def _create_plan(self, round_number: int, parent: CheckpointRow | None, version: int, row_count: int) -> RoundPlan:
        if parent and parent.base != self._base_weights:
            raise UserError(
                f"the active checkpoint {parent.id} was trained from {parent.base}, not {self._base_weights}; "
                f"run `funicular train {self._kind} --rollback base` to start from the new model"
            )
        random_seed = derive_random_seed(self._settings.seed, round_number)
        batch = self.job.select_batch(version, registry.read_training_counts(parent), random_seed)
        if not batch.rows and batch.first_feed_step is None:
            raise RoundSkippedError(
                f"the lake has no rows that can train the {self._kind}; generate some with `funicular run`"
            )
        if not batch.held_out and self._settings.promote == PromotionPolicy.BETTER:
            raise RoundSkippedError(
                "no row belongs to a held-out family, so the new checkpoint could not be scored; "
                "add seeds, or use --promote always or never"
            )
        used_rows = (*batch.rows, *batch.held_out, *batch.probes)
        root_ids = (root_id for row in used_rows for root_id in get_family_ids(row.problem))
        FamilySplit(self._lake, self._settings.held_out_share).record_families(root_ids)
        return RoundPlan(
            # A model server caches adapters by name, so each attempt at a round needs a unique id.
            id=f"{self._kind}-{round_number:03}-{compute_hash(self._lake.uri, datetime.now(UTC))[:6]}",
            round=round_number,
            base=self._base_weights,
            parent=parent,
            table_version=version,
            table_rows=row_count,
            settings=self._settings,
            batch=batch,
            student_model=self._read_student_model(),
            prompt_format=self._prompt_format,
        )

    def _read_trained_ids(self, plan: RoundPlan) -> set[str]:
        return {row.problem.id for row in plan.batch.rows}.union(read_sampled_ids(self.work_directory))

    def _read_student_model(self) -> str | None:
        return None if self._kind == CheckpointKind.GENERATOR else StudentHistory(self._lake).get_student().model

    def _has_student_changed(self, plan: RoundPlan) -> bool:
        return plan.student_model not in (None, self._read_student_model())

    def _decide_promotion(self, plan: RoundPlan, score: float | None, parent_score: float | None) -> tuple[bool, str]:
        """Return whether to promote the checkpoint, and the reason for its `note` column."""
        if self._has_student_changed(plan):
            return False, "the student changed during the round"
        if self._settings.promote != PromotionPolicy.BETTER:
            return self._settings.promote == PromotionPolicy.ALWAYS, f"promote is {self._settings.promote}"
        if registry.get_active_checkpoint(self._lake, self._kind) != plan.parent:
            return False, "the checkpoint in use changed during the round"
        if score is None or parent_score is None:
            return False, "the held-out rows could not be scored"
        is_no_worse = score >= parent_score - self._settings.tolerance
        comparison = "no worse" if is_no_worse else "worse"
        return is_no_worse, f"{comparison} on held-out families: {score:.3f} against {parent_score:.3f}"

"""Locking, resuming, promotion and rollback, with fake fitting and scoring."""

import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from funicular.cli.commands import train as train_command
from funicular.cli.main import main
from funicular.infra.lake.queries.training import list_checkpoints
from funicular.schemas.errors import UserError
from funicular.schemas.settings import PromptSettings
from funicular.training.registry import RoundSkippedError, read_training_counts, roll_back_checkpoint
from funicular.training.rounds import train
from support.training import TrainingHome


class SimulatedCrashError(Exception):
    pass


@pytest.fixture
def home(home, fake_job):
    """A home with 60 problems, on which student rounds use `fake_job`."""
    home.add_problems(60)
    return home


def get_current_checkpoint(home):
    return home.lake.get_current_checkpoint("student")


def run_train_command(home, *flags):
    return main(["train", "student", "--home", home.path, "--student", home.student_model, *flags])


@pytest.mark.parametrize(
    ("scores", "training_settings", "is_promoted"),
    [
        ((0.5, 0.5), {}, True),
        ((0.49, 0.5), {}, False),
        ((0.49, 0.5), {"tolerance": 0.02}, True),
        ((0.1, 0.5), {"promote": "always"}, True),
        ((0.9, 0.5), {"promote": "never"}, False),
    ],
)
def test_promotion_depends_on_scores_and_policy(home, fake_job, scores, training_settings, is_promoted):
    fake_job.scores = scores
    checkpoint = train("student", home.create_settings(**training_settings))
    assert list_checkpoints(home.lake, "student") == [checkpoint]
    assert checkpoint.promoted == is_promoted
    assert get_current_checkpoint(home) == (checkpoint if is_promoted else None)
    assert (checkpoint.score, checkpoint.parent_score) == scores
    assert checkpoint.table_version == home.lake.get_version("problems")
    assert json.loads(checkpoint.settings).items() >= training_settings.items()
    assert json.loads(checkpoint.metrics) == {"steps": 1}


def test_round_starts_from_active_checkpoint(home, fake_job):
    first_checkpoint = train("student", home.create_settings())
    train("student", home.create_settings(promote="never"))
    third_checkpoint = train("student", home.create_settings())
    assert [plan.initial_weights for plan in fake_job.fitted_plans] == [
        home.student_model,
        first_checkpoint.path,
        first_checkpoint.path,
    ]
    assert (third_checkpoint.round, third_checkpoint.parent_id) == (3, first_checkpoint.id)
    assert set(read_training_counts(third_checkpoint).values()) == {2}


def test_rollback_activates_parent_base_model_or_named_checkpoint(home, capsys):
    first_checkpoint, second_checkpoint = (train("student", home.create_settings()) for _ in range(2))
    assert run_train_command(home, "--rollback") == 0
    assert (get_current_checkpoint(home).id, get_current_checkpoint(home).path) == (
        first_checkpoint.id,
        first_checkpoint.path,
    )
    assert run_train_command(home, "--rollback") == 0
    assert (get_current_checkpoint(home).id, get_current_checkpoint(home).path) == (home.student_model, None)
    assert run_train_command(home, "--rollback") == run_train_command(home, "--rollback", "unknown") == 2
    assert second_checkpoint.id in capsys.readouterr().err
    assert run_train_command(home, "--rollback", "2") == 0
    assert get_current_checkpoint(home).id == second_checkpoint.id
    assert train("student", home.create_settings()).round == 3
    shutil.rmtree(first_checkpoint.path)
    assert run_train_command(home, "--rollback", first_checkpoint.id) == 2


def test_rollback_during_round_prevents_promotion(home, fake_job):
    train("student", home.create_settings())
    fake_job.on_fit = lambda: roll_back_checkpoint(home.lake, "student")
    assert not train("student", home.create_settings()).promoted
    assert get_current_checkpoint(home).path is None


def test_concurrent_job_cannot_acquire_lock(home, fake_job):
    def assert_round_is_skipped():
        with pytest.raises(RoundSkippedError, match="another job is training"):
            train("student", home.create_settings())

    fake_job.on_fit = fake_job.on_score = assert_round_is_skipped
    train("student", home.create_settings())
    assert len(fake_job.fitted_plans) == 1


def test_jobs_with_different_directories_cannot_record_same_round(home, fake_job, tmp_path):
    def run_concurrent_round():
        fake_job.on_fit = lambda: None
        train("student", home.create_settings(folder=str(tmp_path / "other_checkpoints")))

    fake_job.on_fit = run_concurrent_round
    with pytest.raises(RoundSkippedError, match="another job has recorded round 1"):
        train("student", home.create_settings())
    assert len(list_checkpoints(home.lake, "student")) == 1


@pytest.mark.parametrize(("hook_name", "expected_fit_count"), [("on_fit", 2), ("on_score", 1)])
def test_crashed_round_resumes_on_its_pinned_version(home, fake_job, hook_name, expected_fit_count):
    setattr(fake_job, hook_name, Mock(side_effect=[SimulatedCrashError, None]))
    with pytest.raises(SimulatedCrashError):
        train("student", home.create_settings())
    home.add_problems(20)
    checkpoint = train("student", home.create_settings(tolerance=0.1), min_new_rows=1000)
    original_plan = fake_job.fitted_plans[0]
    assert fake_job.fitted_plans == [original_plan] * expected_fit_count
    assert (checkpoint.id, checkpoint.table_rows) == (original_plan.id, 60)


def test_changed_settings_restart_crashed_round(home, fake_job):
    fake_job.on_fit = Mock(side_effect=SimulatedCrashError)
    for row_count in (10, 20):
        with pytest.raises(SimulatedCrashError):
            train("student", home.create_settings(rows=row_count))
    assert [(plan.round, len(plan.batch.rows)) for plan in fake_job.fitted_plans] == [(1, 10), (1, 20)]


def test_changed_prompt_or_template_arguments_restart_crashed_round(home, fake_job):
    fake_job.on_fit = Mock(side_effect=SimulatedCrashError)
    original = home.create_settings()
    new_prompt = replace(original, prompt=PromptSettings(system="Be brief."))
    extra_body = {"chat_template_kwargs": {"enable_thinking": False}}
    new_arguments = replace(new_prompt, student=replace(original.student, extra_body=extra_body))
    for settings in (original, new_prompt, new_arguments, new_arguments):
        with pytest.raises(SimulatedCrashError):
            train("student", settings)
    plan_ids = [plan.id for plan in fake_job.fitted_plans]
    assert len(set(plan_ids)) == 3 and plan_ids[2] == plan_ids[3]


def test_plan_without_a_prompt_format_resumes(home, fake_job):
    fake_job.on_fit = Mock(side_effect=[SimulatedCrashError, None])
    with pytest.raises(SimulatedCrashError):
        train("student", home.create_settings())
    plan_path = Path(home.path, "checkpoints/student.unfinished/plan.json")
    plan = json.loads(plan_path.read_text())
    del plan["prompt_format"]
    plan_path.write_text(json.dumps(plan))
    assert train("student", home.create_settings()).id == plan["id"]


def test_resumed_round_excludes_rows_held_out_since_its_plan(home, fake_job):
    fake_job.on_score = Mock(side_effect=[SimulatedCrashError, None])
    with pytest.raises(SimulatedCrashError):
        train("student", home.create_settings())
    holdout = fake_job.fitted_plans[0].batch.rows[0].problem
    home.lake.add_holdouts([holdout])
    assert holdout.id not in read_training_counts(train("student", home.create_settings()))


def test_periodic_training_skips_rounds_below_min_new_rows(home, monkeypatch, capsys):
    new_row_counts, sleep_durations = [10, 45], []

    def add_rows_instead_of_sleeping(seconds):
        sleep_durations.append(seconds)
        if not new_row_counts:
            raise KeyboardInterrupt
        home.add_problems(new_row_counts.pop(0))

    monkeypatch.setattr(train_command, "sleep", add_rows_instead_of_sleeping)
    assert run_train_command(home, "--every", "1h30m", "--min-new-rows", "50") == 130
    assert [json.loads(line)["table_rows"] for line in capsys.readouterr().out.splitlines()] == [60, 115]
    assert sleep_durations == pytest.approx([5400] * 3, abs=60)


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        (["--every", "soon"], "not a duration"),
        (["--every", "0s"], "not a duration"),
        (["--promote", "maybe"], "choose from better"),
        (["--student", "http://127.0.0.1:1/v1"], "--base"),
        (["--set", "training.held_out_share=0"], "--promote always"),
        (["--lake", "no-such-lake"], "check --home and --lake"),
    ],
)
def test_invalid_flags_exit_2_with_actionable_message(home, capsys, flags, expected_message):
    assert run_train_command(home, *flags) == 2
    assert expected_message in capsys.readouterr().err


def test_round_is_skipped_on_empty_lake(tmp_path):
    with pytest.raises(RoundSkippedError, match="no rows"):
        train("student", TrainingHome(tmp_path).create_settings())


def test_active_checkpoint_of_different_base_model_is_an_error(home):
    settings = home.create_settings()
    train("student", settings)
    with pytest.raises(UserError, match="--rollback base"):
        train("student", replace(settings, student=replace(settings.student, model="vllm:other/model")))

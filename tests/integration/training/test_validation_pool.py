"""A checkpoint's training rows are removed from the validation pool only when it becomes active."""

import pytest

from funicular.infra.lake.queries.retests import find_due_retests
from funicular.schemas.problem import Pool
from funicular.training.registry import read_training_counts, roll_back_checkpoint, select_student
from funicular.training.rounds import train


def read_validation_ids(lake):
    return {retest.problem.id for page in find_due_retests(lake, "a later checkpoint") for retest in page}


@pytest.fixture
def validation_ids(home, fake_job):
    fake_job.scores = 0.1, 0.5
    return {problem.id for problem in home.add_problems(60, Pool.VALIDATION)}


def test_unpromoted_checkpoint_changes_no_pool_until_rollback_activates_it(home, validation_ids):
    checkpoint = train("student", home.create_settings())
    trained_ids = read_training_counts(checkpoint).keys()
    assert trained_ids and not checkpoint.promoted
    assert read_validation_ids(home.lake) == validation_ids

    for _ in range(2):  # the second rollback must write no diagnoses
        roll_back_checkpoint(home.lake, "student", checkpoint.id)
        assert read_validation_ids(home.lake) == validation_ids - trained_ids
        assert len(home.read_ids("diagnoses")) == len(validation_ids) + len(trained_ids)


def test_promotion_removes_training_rows_from_validation(home, validation_ids):
    checkpoint = train("student", home.create_settings(promote="always"))
    assert read_validation_ids(home.lake) == validation_ids - read_training_counts(checkpoint).keys()


def test_student_change_during_round_prevents_promotion(home, fake_job, validation_ids):
    fake_job.scores = 0.9, 0.5
    fake_job.on_score = lambda: select_student(home.lake, "other/model")
    checkpoint = train("student", home.create_settings(promote="always"))
    assert (checkpoint.promoted, checkpoint.note) == (False, "the student changed during the round")
    assert read_validation_ids(home.lake) == validation_ids

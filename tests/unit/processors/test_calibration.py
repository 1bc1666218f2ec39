from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random

import pytest

from funicular.processors.calibration import Calibration
from funicular.schemas.problem import Engine, compute_level
from funicular.schemas.tables import ReviewRow
from support.rows import create_child, create_seed

REVIEW_NUMBERS = count()


def create_review(difficulty, level, subject="algebra", **fields):
    number = next(REVIEW_NUMBERS)
    defaults = {
        "problem_id": f"problem {number}",
        "verdict": "accept" if level == compute_level(difficulty) else "relevel",
        "engine": Engine.EXACT,
        "evidence": "derived",
        "created_at": datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=number),
    }
    return ReviewRow(id=str(number), level=level, subject=subject, difficulty=difficulty, **defaults | fields)


def simulate_reviews(factor, review_count, subject="algebra"):
    """Return reviews whose levels correspond to `factor` times the rated difficulty."""
    ratings = [Random(number).uniform(0.2, 4) for number in range(review_count)]
    return [create_review(rating, compute_level(rating * factor), subject) for rating in ratings]


def fit_factor(reviews, subject="algebra", engine=Engine.EXACT):
    return Calibration(reviews).get_factor(engine, subject)


def test_factor_is_1_if_all_levels_are_accepted():
    assert fit_factor(simulate_reviews(1, 100)) == 1


@pytest.mark.parametrize("true_factor", [0.5, 1.6])
def test_factor_converges_to_the_true_factor(true_factor):
    small_sample_factor = fit_factor(simulate_reviews(true_factor, 10))
    large_sample_factor = fit_factor(simulate_reviews(true_factor, 300))
    assert abs(small_sample_factor - true_factor) > abs(large_sample_factor - true_factor)
    assert large_sample_factor == pytest.approx(true_factor, rel=0.07)


def test_single_outlier_has_bounded_effect():
    assert 1 < fit_factor([create_review(0.1, 10)]) < 1.12


def test_other_subjects_of_the_same_engine_are_the_prior():
    algebra_reviews = simulate_reviews(2, 100)
    assert fit_factor(algebra_reviews, "geometry") > 1.6
    assert fit_factor(algebra_reviews, engine=Engine.MODEL) == fit_factor(algebra_reviews, engine=None) == 1
    assert fit_factor(algebra_reviews + simulate_reviews(1, 100, "geometry"), "geometry") < 1.3


@pytest.mark.parametrize("later_fields", [{}, {"verdict": "reject", "evidence": None}])
def test_later_review_replaces_earlier_review(later_fields):
    reviews = [create_review(0.5, 5, problem_id="same"), create_review(0.5, 1, problem_id="same", **later_fields)]
    assert fit_factor(reviews[::-1]) == 1


def test_correction_changes_the_level_and_is_reversible():
    calibration = Calibration(simulate_reviews(2, 100))
    corrected_problem = calibration.apply_correction(create_child(create_seed(subject="algebra")).with_difficulty(0.9))
    assert corrected_problem.level == 2
    assert calibration.revert_correction(corrected_problem).difficulty == pytest.approx(0.9, abs=0.001)

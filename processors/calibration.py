"""Calibrate difficulty ratings against the levels that reviewers assign.

A level corresponds to an interval of difficulty. The correction is the factor that minimizes the distance from the
ratings to their intervals. A rating inside its interval has zero loss, so accepted ratings alone change nothing.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from ..schemas.problem import Engine, Problem
from ..schemas.tables import ReviewRow, ReviewVerdict

_LOG_FACTORS = np.arange(-110, 111) / 100  # the candidates for ln(factor), for factors from 1/3 to 3
_HUBER_DELTA = 0.1  # bounds the influence of one review on ln(factor), so that a mistyped level has little effect


def get_current_reviews(reviews: Iterable[ReviewRow]) -> list[ReviewRow]:
    """Return the newest review of each problem in the review sample.

    A review made outside the sample (`evidence` is None) only updates the verdict of a sampled review, because manually
    selected problems would bias the statistics.
    """
    newest_by_problem: dict[str, ReviewRow] = {}
    for review in sorted(reviews, key=lambda review: review.created_at):
        if review.evidence is not None:
            newest_by_problem[review.problem_id] = review
        elif sampled_review := newest_by_problem.get(review.problem_id):
            newest_by_problem[review.problem_id] = replace(sampled_review, verdict=review.verdict)
    return list(newest_by_problem.values())


class Calibration:
    """A difficulty correction factor for each engine and subject. The engine of a seed is None."""

    def __init__(self, reviews: Iterable[ReviewRow] = ()) -> None:
        self._reviews_with_levels = [
            review
            for review in get_current_reviews(reviews)
            if review.verdict != ReviewVerdict.REJECT and review.level and review.difficulty
        ]
        self._factors: dict[tuple[Engine | None, str], float] = {}

    def get_factor(self, engine: Engine | None, subject: str) -> float:
        """Return the factor fitted to the reviews of `subject`, with the engine's other subjects as the prior."""
        if (engine, subject) not in self._factors:
            reviews = [review for review in self._reviews_with_levels if review.engine == engine]
            prior = _fit_log_factor([review for review in reviews if review.subject != subject], 0.0)
            log_factor = _fit_log_factor([review for review in reviews if review.subject == subject], prior)
            self._factors[engine, subject] = math.exp(log_factor)
        return self._factors[engine, subject]

    def apply_correction(self, problem: Problem) -> Problem:
        """Return `problem` with its difficulty and level on the reviewers' scale. Not idempotent."""
        return _scale_difficulty(problem, self.get_factor(problem.engine, problem.subject))

    def revert_correction(self, problem: Problem) -> Problem:
        """Undo `apply_correction`. A child rated relative to a corrected parent would be corrected twice."""
        return _scale_difficulty(problem, 1 / self.get_factor(problem.engine, problem.subject))


def _scale_difficulty(problem: Problem, factor: float) -> Problem:
    if problem.difficulty is None or factor == 1:
        return problem
    return problem.with_difficulty(problem.difficulty * factor)


def _fit_log_factor(reviews: Sequence[ReviewRow], prior: float) -> float:
    """Return the ln(factor) that minimizes the Huber loss to the levels' intervals, regularized towards `prior`."""
    levels = np.array([review.level for review in reviews], dtype=float)
    log_ratings = _LOG_FACTORS[:, None] + np.log(np.array([review.difficulty for review in reviews], dtype=float))
    errors = np.abs(log_ratings - log_ratings.clip(np.log(np.maximum(levels - 1, 1e-9)), np.log(levels)))
    clipped_errors = np.minimum(errors, _HUBER_DELTA)
    loss = (clipped_errors * (errors - clipped_errors / 2)).sum(axis=1) + (_LOG_FACTORS - prior) ** 2 / 2
    return float(_LOG_FACTORS[loss.argmin()])

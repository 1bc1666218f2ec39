"""The difficulty that scheduling assumes for a problem."""

import math
import re
from functools import lru_cache

from ...schemas.problem import Domain, Problem
from ..text.derived_statements import split_hint
lazy from ..exact.hints import get_difficulty_factor  # it imports the grader, which `status` does not need

_NOTATION = re.compile(r"\\[a-zA-Z]+|[\^_]")
_MIN_ESTIMATE, _MAX_ESTIMATE = 0.01, 5.0


def estimate_difficulty(problem: Problem) -> float:
    """Return the problem's rating or, if it is unrated, a heuristic estimate that must never be stored as a label.

    The estimate uses only length and notation. The scorer's `forecast` scales it by up to a factor of 2.
    """
    if problem.difficulty is not None:
        return problem.difficulty
    if problem.level is not None:
        return problem.level - 0.5
    if problem.domain == Domain.CODE:
        estimate = 0.5 + len(problem.answer.split()) / 100
    else:
        estimate = _estimate_statement_difficulty(problem.statement)
    factor = 1 if problem.forecast is None else 2 ** (1 - 2 * problem.forecast)
    return min(_MAX_ESTIMATE, max(_MIN_ESTIMATE, estimate)) * factor * get_difficulty_factor(problem.hint_fraction)


@lru_cache(maxsize=64)  # STEER needs the estimate of one problem several times in a row
def _estimate_statement_difficulty(statement: str) -> float:
    statement, _ = split_hint(statement)
    word_count, notation_count = len(statement.split()), len(_NOTATION.findall(statement))
    return math.log1p(word_count / 60) + 0.7 * math.log1p(notation_count)

"""The check that the worked solution of a maths seed is consistent with its answer."""

import re
from enum import Enum, auto

from ..schemas.outcomes import Verdict
from ..schemas.problem import Problem
from .grader import compare, final_answer
from .text.boxes import has_box_command

_MAX_CLOSING_CHARS = 200
_CLOSING_LINE = re.compile(r"(?:\banswer(?:\*\*)?(?: is|:)|(?<!#)####)[:*\s]*(\S[^\n]*?)[.*\s]*\Z", re.IGNORECASE)
_IDENTIFIER = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]+")
_PROSE = re.compile(r"\b[a-zA-Z]{2,} [a-zA-Z]{2,} [a-zA-Z]{2,}\b|\. ")
_NUMBER_WITH_UNIT = re.compile(r"[\\$ ]*-?(\d+(?:,\d{3})*(?:\.\d+)?)[\\$%]*(?: \(?[a-zA-Z ]{2,}\)?)?")
_DIGIT_SEPARATOR = re.compile(r"(?<=\d)(?:[, ]|\{,\}|,\\!|\\,)(?=\d)")
_NUMBER = re.compile(r"\d*\.?\d+")


class SolutionStatus(Enum):
    CONSISTENT = auto()  # no conflict was found, which does not prove the solution right
    INCOMPLETE = auto()  # it computes another number and never reaches the answer
    CONTRADICTORY = auto()  # it declares another final answer


def check_solution(seed: Problem) -> SolutionStatus:
    """Compare the conclusion of `seed.solution` with `seed.answer`. May block for the grader's time limit.

    The grader's verdict alone is not enough: a published proof often ends in a lemma, a remark or a check.
    """
    solution = (seed.solution or "").strip()
    if declared_answer := _find_declared_answer(solution, seed):
        verdict = compare(seed.answer, declared_answer, seed.statement)
        return SolutionStatus.CONTRADICTORY if verdict == Verdict.WRONG else SolutionStatus.CONSISTENT
    return SolutionStatus.INCOMPLETE if _has_conflicting_conclusion(solution, seed) else SolutionStatus.CONSISTENT


def _find_declared_answer(solution: str, seed: Problem) -> str | None:
    """Return the content of the final box, or the value in a closing `The answer is` or `####` line."""
    if has_box_command(solution):
        return final_answer(solution, seed.statement)
    closing_line = _CLOSING_LINE.search(solution[-_MAX_CLOSING_CHARS:])
    if closing_line is None or _PROSE.search(closing_line[1]):
        return None
    value = (closing_line[1] if "=" in seed.answer else closing_line[1].rpartition("=")[2]).strip("$ ")
    # A phrase, or a formula in the solution's own variables, cannot be compared with a numeric answer.
    is_comparable = (
        not _NUMBER.search(seed.answer)
        or _NUMBER_WITH_UNIT.fullmatch(value)
        or _find_identifiers(value) <= _find_identifiers(seed.answer)
    )
    return value if is_comparable else None


def _find_identifiers(text: str) -> set[str]:
    return set(_IDENTIFIER.findall(text))


def _has_conflicting_conclusion(solution: str, seed: Problem) -> bool:
    """Return whether a numeric answer is absent from the last line of a solution that concludes with another number."""
    answer_match = _NUMBER_WITH_UNIT.fullmatch(seed.answer)
    if answer_match is None or _find_numbers(answer_match[1]) & _find_numbers(solution.rpartition("\n")[2]):
        return False
    conclusion = final_answer(solution, seed.statement) or ""
    return bool(_NUMBER_WITH_UNIT.fullmatch(conclusion)) and (
        compare(seed.answer, conclusion, seed.statement) == Verdict.WRONG
    )


def _find_numbers(text: str) -> set[float]:
    """Return each number in `text`, reading `1,234` both as one number and as two."""
    return set(map(float, _NUMBER.findall(f"{text} ; {_DIGIT_SEPARATOR.sub('', text)}")))

"""Reads the numbers in a text, and evaluates expressions with the grader's parser."""

import math
import re
import zlib
from fractions import Fraction

from ..grader.evaluation.arbitrary_precision import approximate_real
from ..grader.evaluation.rational import InexactError, UndefinedValueError
from ..grader.evaluation.time_budget import BudgetExceededError, TimeBudget
from ..grader.parsing.answer_parser import parse_answer
from ..grader.parsing.answer_types import Answer
from ..grader.parsing.expression import IMAGINARY, IMPLICIT_LOG_BASE, Expression, get_variables, replace_subtrees
from ..grader.parsing.normalization import normalize_notation
from ..text.number_words import convert_number_words

_THOUSANDS_SEPARATOR = r"(?:,\\!\s?|\{,\}|\\,|,)"
NUMERAL = re.compile(
    rf"\d{{1,3}}(?:{_THOUSANDS_SEPARATOR}\d{{3}}(?!\d))+(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+", re.A
)
_UNBRACED_FRACTION = re.compile(r"(\\[dt]?frac) ?(\d) ?(\d)")
_MAX_NUMERAL_CHARS = 200
_MAX_EXPRESSION_CHARS = 400


def parse_numeral(numeral: str) -> Fraction:
    """Return the value of a match of `NUMERAL`."""
    if numeral.isdecimal():  # ten times faster than parsing a string
        return Fraction(int(numeral[:_MAX_NUMERAL_CHARS]))
    return Fraction(re.sub(r"[^\d.]", "", numeral)[:_MAX_NUMERAL_CHARS])


def find_numbers(text: str) -> list[Fraction]:
    """Return the unsigned numbers in `text`, in digits or in words. `1,200` also counts as 1 and 200."""
    numbers = []
    for numeral in NUMERAL.findall(convert_number_words(_UNBRACED_FRACTION.sub(r"\1{\2}{\3}", text))):
        numbers.append(parse_numeral(numeral))
        if numeral.count(",") == 1 and "\\" not in numeral and "{" not in numeral:
            numbers += map(parse_numeral, numeral.split(","))
    return numbers


def parse_notation(text: str) -> Answer | None:
    """Return `text` as the grader parses an answer, or None if it is empty or too long."""
    normalized_text = normalize_notation(text) if len(text) <= _MAX_EXPRESSION_CHARS else ""
    return parse_answer(normalized_text) if normalized_text else None


def approximate_expression(expression: Expression) -> float | None:
    """Return the value of `expression`, or None if it cannot be computed.

    Each variable, and the imaginary unit, takes a fixed pseudo-random value, so equal formulas have equal values.
    """
    values: dict[Expression, Expression] = {IMPLICIT_LOG_BASE: Fraction(10), IMAGINARY: Fraction(7919, 4999)}
    for name in get_variables(expression):
        values[name] = 1 + Fraction(1 + zlib.crc32(name.encode()) % 10006, 10007)
    try:
        constant = replace_subtrees(expression, values)
        value = float(constant if isinstance(constant, Fraction) else approximate_real(constant, TimeBudget()))
    except InexactError, UndefinedValueError, BudgetExceededError, ArithmeticError:
        return None
    return value if math.isfinite(value) else None

"""Decides whether a problem's answer is one unambiguous number, from which the next problem can derive an input."""

import re
from fractions import Fraction
from typing import NamedTuple

from ...grader.parsing.units import UNITS
from ...grader.question import Question
from ..notation import NUMERAL, parse_numeral

_MARKUP = re.compile(r"\\?\$|\\(?:text|mbox)\s*\{ *[a-z ]+\}(?:\^\{?[23]\}?)?$| \([a-z ]+\)$")
_DEGREE_SIGN = r"\^\\circ|\^\{\\circ\}|°"
_NUMBER = re.compile(
    rf"(?P<sign>-?)(?:(?P<numeral>{NUMERAL.pattern})(?:/(?P<divisor>[1-9]\d*))?"
    r"|\\[dt]?frac ?(?P<numerator>\{\d+\}|\d) ?(?P<denominator>\{[1-9]\d*\}|[1-9]))"
    rf" ?(?:(?P<percent>\\?%)|(?P<degrees>{_DEGREE_SIGN}))?",
    re.A,
)
_MAX_ANSWER_CHARS = 40
_MAX_DENOMINATOR = 1000
_MAX_MAGNITUDE = 10**15
# With these, the same answer can be written as another number: 11 for 3 in binary, or 2 for 2 million.
_OTHER_NOTATION = (
    r"\bbase[- ]*(?:\$|\d|two|three|four|five|six|seven|eight|nine|ten|twelve|sixteen)|binary|octal|hexadecimal|\d\}?_"
    r"|\b(?:thousand|million|billion)s?\b|radian|scientific notation|what time|clock|estimate|\bany\b.*\bpossible"
)
_UNSPECIFIED_UNIT = r"how (?:long|much (?:\w+ )?(?:time|longer|faster)|soon)|\b(?:total|average|the) time\b"
# `Question.expects_percent` also matches a percentage in a condition, as in "if it is off by the same percentage".
_PERCENT_REQUEST = (
    r"\b(?:what|how many|as an?|nearest(?: whole)?|(?:what(?: is| was|['’]s)|find|calculate|compute|determine) the)"
    r" (?:per ?cent|%)"
)
_QUANTITY_REQUEST = r"\bhow (?:many|much) (?!per ?cent)"
_CONGRUENCE = r"modulo|pmod|\bmod\b"
_RESIDUE_RANGE = r"remainder|residue|\\le|<|between|from \$?0|smallest|least|how many"


class NumericAnswer(NamedTuple):
    value: Fraction
    unit: str = ""  # the next problem states it if the answer could otherwise be read as another number


def parse_number(answer: str) -> NumericAnswer | None:
    r"""Return the rational number in an answer such as `1,200`, `\$4.50`, `30^\circ` or `-\frac{2}{3}`."""
    match = _NUMBER.fullmatch(_MARKUP.sub("", answer).strip()) if len(answer) <= _MAX_ANSWER_CHARS else None
    if match is None:
        return None
    if match["numeral"]:
        value = parse_numeral(match["numeral"]) / int(match["divisor"] or 1)
    else:
        value = parse_numeral(match["numerator"]) / parse_numeral(match["denominator"])
    unit = "percent" if match["percent"] else "degrees" if match["degrees"] else ""
    return NumericAnswer(-value if match["sign"] else value, unit)


def can_guess_answer(statement: str, answer: str) -> bool:
    """Return whether the answer is an option, a word, or a value such as 0 that often holds for any givens."""
    number = parse_number(answer)
    is_trivial = abs(number.value) in (0, 1) if number else not re.search(r"\d", answer)
    return is_trivial or bool(Question(statement).options)


def read_link_answer(statement: str, answer: str) -> NumericAnswer | None:
    """Return the answer if every correct solver would use the same number as input to the next problem."""
    number = parse_number(answer)
    if number is None or number.value.denominator > _MAX_DENOMINATOR or abs(number.value) > _MAX_MAGNITUDE:
        return None
    question = Question(statement)
    if can_guess_answer(statement, answer) or question.matches_text(_OTHER_NOTATION):
        return None
    if question.matches_text(_CONGRUENCE) and not question.matches_text(_RESIDUE_RANGE):
        return None
    if question.expects_percent and not number.unit:
        if not question.matches_request(_PERCENT_REQUEST) or question.matches_request(_QUANTITY_REQUEST):
            return None
        return NumericAnswer(number.value, "percent") if number.value > 1 else None
    if number.unit or question.requested_unit:
        return number
    is_percentage = question.matches_request(r"probability|chance|odds|likel|percent") and number.value > 1
    return None if is_percentage or _has_ambiguous_unit(question) else number


def find_mixed_units(text: str) -> set[str]:
    """Return the unit words in `text` that share their dimension with another unit in it, as hours and minutes do."""
    words = re.findall(r"(?<![\\\w'’])[a-z]{2,}", re.sub(r"\$(?=\d)", " dollars ", text.lower()))
    units = {word: UNITS[word] for word in words if word in UNITS and word not in ("in", "second")}
    return {
        word
        for word, unit in units.items()
        if any(other.dimension == unit.dimension and other != unit for other in units.values())
    }


def _has_ambiguous_unit(question: Question) -> bool:
    if question.matches_request(_UNSPECIFIED_UNIT):
        return True
    if question.matches_request(r"how many|number of"):
        return False
    # A total of prices in cents is as often given in dollars.
    return question.matches_text(r"\bcents?\b") or bool(find_mixed_units(question.text))

"""Finds the numbers in a statement that a variable can replace.

A number qualifies only if it is a quantity, the answer depends on it, and the rest of the statement does not imply it.
Each rule rejects in case of doubt.
"""

import re
from fractions import Fraction
from typing import NamedTuple

from ...grader.question import Question
from ...text.maths_spans import find_maths_spans
from ..notation import NUMERAL, find_numbers, parse_numeral
from .answers import find_mixed_units
from .dependence import find_needed_values

_MIN_VALUE = 3
_MAX_COUNTABLE_VALUE = 12
_MAX_OPERANDS = 4
_MAX_NUMBER_COUNT = 12  # among more numbers, some are probably redundant
_YEARS = range(1900, 2101)  # a contest problem often uses its year where any number would do

# A statement in which numbers are digit strings, follow a pattern, are examples or are drawn in a diagram.
_UNSAFE_STATEMENT = re.compile(
    r"\[asy\]|```|\\begin\{(?:tabular|array)|\\[lc]?dots|\.\.\.|…|\bbases?[- ]*(?:\$|\d|two|ten)|\d\}?_|\\overline"
    r"|\b(?:digits?|binary|octal|hexadecimal|pattern|for (?:example|instance)|e\.g)\b"
    r"|\b(?:note|recall|hint|helpful|figure|diagram|shown)\b",
    re.IGNORECASE,
)
# The answer to these requests often holds at any scale, or for many values of a given.
_INSENSITIVE_REQUEST = (
    r"\b(?:ratio|what (?:fraction|percent\w*|factor)|percent(?:age)? (?:in|de)crease|degree of|period|slope)\b"
    r"|\b(?:roots|zeros|solutions|intercepts|asymptotes|intersect\w*)\b"
    r"|\b(?:values of|value\(s|possible values|gcd|greatest common)\b"
)
# A maximum, a choice, a threshold or a rounded result is constant on an interval around a given.
_PIECEWISE_CONSTANT = re.compile(
    r"\b(?:m(?:ax|in)im\w+|(?:larg|small|great|high|low|few|cheap|fast|slow|long|short|tall)est|best|better|cheaper"
    r"|(?:the|at) (?:least|most)|choice|options?|whichever|decid\w+ between|choos\w+ between|nearest|remainder"
    r"|round(?:ed)? (?:up|down)|(?:whole|full|complete) (?!numbers)[a-z]+s)\b|\\(?:max|min|lfloor|lceil)\b",
    re.IGNORECASE,
)
# Wording from which a small count can be recovered: a list of the items, or a reference to each of them.
_ENUMERATION = re.compile(
    r",[^,.?]+,? (?:and|or) |[:;]|\b(?:second|third|fourth|fifth|last|another|other|one of|respectively|dozen)\b"
    r"|\b(?:name|word)s?\b"
    r"|triang|tripl|thrice|quadr|square|rectang|cube|\wgon\b|hedron|\bdi(?:ce|e)\b|\b(?:mon|tues|fri|satur)day",
    re.IGNORECASE,
)
_CONVENTIONS = {
    4: "leg|wheel|tire|quart|week",
    6: "leg",
    7: "week",
    8: "leg|tentacle",
    12: "month|year|dozen|inch",
    13: "card",
    14: "week|fortnight",
    21: "week",
    24: "hour",
    26: "letter|card",
    28: "month|week|february",
    29: "month|february",
    30: "month|circ|degree|april|june|september|november",
    31: "month|january|march|may|july|august|october|december",
    45: "circ|degree",
    52: "card|week",
    60: "circ|degree",
    90: "circ|degree",
    100: "cent|%",
    180: "circ|degree",
    360: "circ|degree",
    365: "year",
}

_PROSE_BEFORE = re.compile(r"(?:\A|[.?!]\s+|(?<![\w\\$'’-])[a-z]+,? )\Z")
_LABEL_BEFORE = re.compile(
    r"\b(?:an?|the|each|all|these|those|top|first|last|next|nearest|number|page|grade|room|level|chapter|day|week"
    r"|year|size|floor|round|step|line|row|column|than|least|most|between|exceed|exceeds|negative|mod|modulo) \Z"
    r"|\d\$?,? (?:(?:and|or|to|by|out of|in|x) )?\Z",
    re.IGNORECASE,
)
_PROSE_AFTER = re.compile(r"%?(?: [A-Za-z]|[.?,](?:\s|\Z))")
_LABEL_AFTER = re.compile(
    r" ?(?:[ap]\.?m\b|o['’]clock|hundred|thousand|million|billion|dozen|and an? (?:half|third|quarter)|decimal|signif"
    r"|(?:third|fourth|fifth|sixth|eighth|tenth)s\b|or (?:more|less|fewer)|[a-z]\b(?<!a))"
    r"| (?:ordered|pairs of integers|solutions|values|ways|such|distinct|possible)\b"  # a derived count
    r"|,? (?:(?:and|or|to|by|out of|in) )?\\?\$?\d",
    re.IGNORECASE,
)
_AMOUNT_AFTER = re.compile(r"[.?,]| (?:on|for|each|per|to|in|and|an?|at|from|more|less|every|with|if|but|left)\b")
_EQUATION_VALUE_BEFORE = re.compile(r"=\s*-?\Z")
_EQUATION_VALUE_AFTER = re.compile(r"(?:\^\\circ|\^\{\\circ\})?[\s.,]*(?:\$\$?|\\[\])]|\\\\.*|\\end.*)", re.DOTALL)
_ARITHMETIC_OPERATOR = r"(?:[-+]|\\(?:cdot|times|div))"
_ARITHMETIC_BEFORE = re.compile(rf"\$(?:[\d ()]*+{_ARITHMETIC_OPERATOR})*+[ (]*")
_ARITHMETIC_AFTER = re.compile(rf"[ )]*(?:{_ARITHMETIC_OPERATOR}[\d ()]*+)*+\.?\$")
_UNSAFE_MATHS = re.compile(r"[<>≤≥]|\\(?:[lg][et]q?|neq?|equiv|pmod|text|mbox|in|lfloor|lceil)\b|matrix|cases")

_CONTEXT_CHARS = 40


class Given(NamedTuple):
    """An integer at `statement[start:end]`, and the text that replaces it."""

    start: int
    end: int
    value: int
    template: str  # with `{}` for the variable


def find_givens(statement: str, solution: str | None) -> list[Given]:
    """Return the replaceable numbers of `statement`.

    `solution`, if there is one, must show that the answer depends on the number.
    """
    if _UNSAFE_STATEMENT.search(statement) or Question(statement).matches_request(_INSENSITIVE_REQUEST):
        return []
    if _PIECEWISE_CONSTANT.search(statement) or len(numbers := find_numbers(statement)) > _MAX_NUMBER_COUNT:
        return []
    spans = list(find_maths_spans(statement))
    givens = []
    for numeral in NUMERAL.finditer(statement):
        value = parse_numeral(numeral[0])
        if "." in numeral[0] or numeral[0][0] == "0" or value < _MIN_VALUE or numbers.count(value) != 1:
            continue
        if _is_in_sum(int(value), numbers):
            continue
        given = _read_given(statement, numeral, spans)
        if given and not _is_implied(statement, given):
            givens.append(given)
    if not solution or not givens:
        return givens
    needed_values = find_needed_values(statement, solution, {given.value for given in givens})
    return [given for given in givens if given.value in needed_values]


def _read_given(statement: str, numeral: re.Match[str], spans: list[tuple[int, int]]) -> Given | None:
    """Return `numeral` as a given if the text around it shows that it is a quantity."""
    start, end = numeral.span()
    value = int(parse_numeral(numeral[0]))
    span_start, span_end = next((span for span in spans if span[0] <= start < span[1]), (start, end))
    before, after = statement[span_start:start], statement[end:span_end]
    if (before, after) not in (("", ""), ("$", "$"), ("$\\$", "$")):
        is_safe = numeral[0].isdigit() and _is_formula_input(before, after)
        return Given(start, end, value, " {}" if before[-1].isalpha() else "{}") if is_safe else None

    template = "${}$" if spans else "{}"
    currency_sign = re.search(r"\\?\$\Z", statement[max(0, start - 2) : start]) if not before else None
    if currency_sign or before == "$\\$":
        if not _AMOUNT_AFTER.match(statement, span_end):
            return None
        span_start -= len(currency_sign[0]) if currency_sign else 0
        template += " dollars"
    text_before = statement[max(0, span_start - _CONTEXT_CHARS) : span_start]
    if not _PROSE_BEFORE.search(text_before) or _LABEL_BEFORE.search(text_before):
        return None
    if not _PROSE_AFTER.match(statement, span_end) or _LABEL_AFTER.match(statement, span_end):
        return None
    return Given(span_start, span_end, value, template)


def _is_formula_input(before: str, after: str) -> bool:
    """Return whether the number between `before` and `after` is the value of an equation or an arithmetic operand.

    A coefficient does not qualify: the sum of the roots of a quadratic does not depend on its constant term.
    """
    if before.count("{") != before.count("}") or _UNSAFE_MATHS.search(before + after):
        return False
    if _EQUATION_VALUE_BEFORE.search(before):
        return _EQUATION_VALUE_AFTER.fullmatch(after) is not None
    is_short = len(NUMERAL.findall(f"{before} {after}")) < _MAX_OPERANDS  # a longer sum often follows a pattern
    return is_short and bool(_ARITHMETIC_BEFORE.fullmatch(before) and _ARITHMETIC_AFTER.fullmatch(after))


def _is_implied(statement: str, given: Given) -> bool:
    """Return whether a solver could recover the value from the other words or from common knowledge."""
    if given.value in _YEARS or (given.value <= _MAX_COUNTABLE_VALUE and _ENUMERATION.search(statement)):
        return True
    if (convention := _CONVENTIONS.get(given.value)) and re.search(convention, statement, re.IGNORECASE):
        return True
    # A conversion factor, as in "there are 16 ounces in a pound".
    conversion = re.match(r" (\w+) (?:in|to|per|is|are|equals?|makes?) (?:\w+ )?(\w+)", statement[given.end :])
    return bool(conversion and find_mixed_units(conversion[0])) or bool(
        re.search(r"(?:\b(?:1|one|an?) \w+ (?:is|=|equals|has)(?: equal to)?) \Z", statement[: given.start], re.I)
        and find_mixed_units(statement)
    )


def _is_in_sum(value: int, numbers: list[Fraction]) -> bool:
    """Return whether `value` is the total or a part of a sum among `numbers`, as in a class and its groups."""
    others = [int(number) for number in numbers if number != value and number.is_integer()]
    sums = {0}
    for part in others:
        sums |= {total + part for total in sums}
    return value in sums or any(total > value and total - value in sums for total in others)

"""Detects problems whose label may be wrong or ambiguous. One such component invalidates every chain that uses it."""

import re

from ....schemas.problem import Evidence, Problem
from ...grader.question import Question
from ...text.number_words import convert_number_words
from ..notation import NUMERAL, find_numbers, parse_numeral
from ..word_problems.arithmetic import Leaf, iterate_operations
from ..word_problems.solution_trace import has_wrong_calculation, trace_solution
from ..worked_solution import get_solution_text
from .dependence import is_plain_arithmetic, remove_operand_units

# "3 times more than 5" is 15 to some readers and 20 to others.
_AMBIGUOUS_COMPARISON = re.compile(
    r"(?:\b(?:times|twice|thrice)|\d/\d+) (?:more|less|fewer|(?!per|over|after|under|together)[a-z]+er)\b"
    r"|\bas (?:many|much) (?:more|less|fewer)\b"
)
_ROUNDING = re.compile(
    r"\bround(?:s|ed|ing)? (?:\S+ ){0,3}(?:up|down|off|to)\b|\b(?:approximately|roughly|nearest)\b|≈"
    r"|\bcan(?:no|['’])?t (?:\w+ ){1,2}(?:half|a fraction|(?:a )?part)",
    re.IGNORECASE,
)
_REQUESTED_ROUNDING = r"nearest|\bround(?:ed|ing)?\b|decimal place"
_WEIGHT_LIMIT = r"\b(?:carry|carries|hold|holds|lift|support|capacity|limit|maximum)\b"
_LOAD_COUNT_REQUEST = r"(?:how many|number of) .*\b(?:need\w*|require\w*|take|must|trips|loads)\b"
_PAIR_COUNT = re.compile(r"\b(?:\d+|an?) (?:\w+ )?pairs? of ((?:[a-z]+ ){0,2}?[a-z]+s)\b")
_BOUND = re.compile(r"\b(?:at (?:least|most)|up to|no (?:more|less|fewer) than) \$?\d")
# A bound is an exact condition in a request for an extremum, a probability or a count of cases.
_BOUND_REQUEST = (
    r"\b(?:least|most|m(?:in|ax)im\w+|(?:small|larg|great|few|low|high)est|probability|possible|ways|integers)\b"
)
_COUNTED_NOUN = re.compile(r"(\bthe )?(?<![\d.,$/])(\d+) ([a-z]{3,}s)\b")
_REQUESTED_NAME = re.compile(r"\b(?:does|did|will|would|should|can) ([A-Z][a-z]+)\b[^.?]*\?")
_DIFFERENCE = re.compile(rf"({NUMERAL.pattern}) (?:[a-z]+ )?(?:more|less|fewer|[a-z]+er) (?:[a-z]+ )?than\b")


def has_doubtful_label(problem: Problem) -> bool:
    """Return whether a correct solver could disagree with `problem.answer`, judging by the statement and solution."""
    if _AMBIGUOUS_COMPARISON.search(problem.statement):
        return True
    if problem.evidence == Evidence.CONSTRUCTED:
        return False
    question = Question(convert_number_words(problem.statement))
    statement_checks = (
        _requires_bin_packing,
        _mixes_pairs_and_items,
        _has_bound_as_given,
        _has_conflicting_count,
        _omits_convention,
        _asks_about_unknown_person,
    )
    if any(check(question) for check in statement_checks):
        return True
    solution = remove_operand_units(get_solution_text(problem))
    if _ROUNDING.search(solution) and not question.matches_text(_REQUESTED_ROUNDING):
        return True
    return is_plain_arithmetic(solution) and (
        has_wrong_calculation(solution) or _reuses_difference(problem.statement, solution)
    )


def _requires_bin_packing(question: Question) -> bool:
    """Return whether indivisible items fill loads of limited weight. Dividing the total weight can undercount loads."""
    return (
        question.matches_text(r"\bweigh")
        and question.matches_text(_WEIGHT_LIMIT)
        and question.matches_request(_LOAD_COUNT_REQUEST)
    )


def _mixes_pairs_and_items(question: Question) -> bool:
    """Return whether the statement counts an item in pairs, and the request counts it without naming a unit."""
    nouns = {phrase.split()[-1] for phrase in _PAIR_COUNT.findall(question.text.lower())}
    modifiers = r"(?:(?!pairs?\b|individual\b|single\b)\w+ ){0,3}"
    return any(question.matches_request(rf"(?:how many|number of) {modifiers}{noun}\b") for noun in nouns)


def _has_bound_as_given(question: Question) -> bool:
    """Return whether a given is only a bound, such as `at least 5`, although the request is for an exact value."""
    if not _BOUND.search(question.text.lower()):
        return False
    return re.search(_BOUND_REQUEST, _BOUND.sub("", question.request)) is None


def _has_conflicting_count(question: Question) -> bool:
    """Return whether the statement refers back to a group with another size: `10 stalls`, then `the 20 stalls`."""
    counts_by_noun: dict[str, set[str]] = {}
    for article, count, noun in _COUNTED_NOUN.findall(question.text.lower()):
        counts = counts_by_noun.setdefault(noun, set())
        if article and counts and count not in counts:
            return True
        counts.add(count)
    return False


def _omits_convention(question: Question) -> bool:
    """Return whether the answer depends on the kind of interest or the length of a month, which is not stated."""
    if question.matches_text(r"\binterest\b") and not question.matches_text(r"simple|compound"):
        return True
    has_month = question.matches_text(r"\bmonth") and question.matches_text(r"\b(?:week|da(?:y|il))")
    return has_month and not question.matches_text(r"\b(?:4|28|30|31)[ -](?:week|day)")


def _asks_about_unknown_person(question: Question) -> bool:
    """Return whether the request is about a name that occurs nowhere else, after a story about someone else."""
    names = _REQUESTED_NAME.findall(question.text)
    return any(question.text.count(name) == 1 for name in names) and question.matches_text(r"\b(?:he|she)\b")


def _reuses_difference(statement: str, solution: str) -> bool:
    """Return whether `solution` adds a stated difference twice, which usually mistakes it for a quantity."""
    numerals = _DIFFERENCE.findall(statement)
    numbers = find_numbers(statement) if numerals else []
    differences = {value for value in map(parse_numeral, numerals) if numbers.count(value) == 1}
    if not differences or (trace := trace_solution(statement, solution)) is None:
        return False
    addends = [
        operand.value
        for operation in set(iterate_operations(trace.tree))
        if operation.symbol in "+-"
        for operand in (operation.left, operation.right)
        if isinstance(operand, Leaf)
    ]
    return any(addends.count(difference) > 1 for difference in differences)

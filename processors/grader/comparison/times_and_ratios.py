"""Comparison of clock times and ratios, which share the notation `2:30`."""

from fractions import Fraction

from ....schemas.outcomes import Verdict
from ..evaluation.equivalence import check_equivalence
from ..evaluation.time_budget import TimeBudget
from ..parsing.answer_types import Answer, ClockTime, Quantity, Ratio
from ..parsing.expression import Expression, build_product, build_reciprocal
from ..question import Question
from ..verdicts import combine_all, to_verdict
from .quantities import compare_quantities


def compare_times_or_ratios(reference: Answer, answer: Answer, question: Question, budget: TimeBudget) -> Verdict:
    """Compare two answers, at least one of which is a `ClockTime` or a `Ratio`."""
    expects_ratio = isinstance(reference, Ratio) or question.matches_text(r"\bratio|\bodds")
    if expects_ratio or isinstance(answer, Ratio):
        return _compare_ratios(reference, answer, question, budget)
    if isinstance(reference, ClockTime) and isinstance(answer, ClockTime):
        return _compare_times(reference, answer)
    time, other = (reference, answer) if isinstance(reference, ClockTime) else (answer, reference)
    assert isinstance(time, ClockTime)
    is_same_hour = isinstance(other, Quantity) and not other.unit and time.fields == (other.value, 0, 0)
    return to_verdict(is_same_hour and question.matches_text(r"\btime\b|\bwhen\b"))


def _compare_ratios(reference: Answer, answer: Answer, question: Question, budget: TimeBudget) -> Verdict:
    expected, actual = _get_ratio_terms(reference), _get_ratio_terms(answer)
    if not expected or len(expected) != len(actual) or any(term == 0 for term in (expected[0], actual[0])):
        return to_verdict(bool(expected) and expected == actual)
    if isinstance(reference, Quantity):
        quotient = Quantity(build_product(actual[0], build_reciprocal(actual[1])))
        return compare_quantities(reference, quotient, question, budget)
    requires_lowest_terms = question.matches_text("reduce|simpl|lowest") and isinstance(answer, Ratio | ClockTime)
    if not requires_lowest_terms:
        expected, actual = _divide_by_first_term(expected), _divide_by_first_term(actual)
    return combine_all(check_equivalence(*pair, budget) for pair in zip(expected, actual, strict=True))


def _divide_by_first_term(terms: tuple[Expression, ...]) -> tuple[Expression, ...]:
    return tuple(build_product(term, build_reciprocal(terms[0])) for term in terms[1:])


def _compare_times(reference: ClockTime, answer: ClockTime) -> Verdict:
    """Compare two times. If only one has a meridiem, the other may use the 12-hour or the 24-hour clock."""
    if bool(reference.meridiem) == bool(answer.meridiem):
        return to_verdict(reference == answer)
    explicit_time, ambiguous_time = (reference, answer) if reference.meridiem else (answer, reference)
    allowed_hours = (explicit_time.fields[0], explicit_time.fields[0] % 12 + 12 * (explicit_time.meridiem == "pm"))
    return to_verdict(
        ambiguous_time.fields[1:] == explicit_time.fields[1:] and ambiguous_time.fields[0] in allowed_hours
    )


def _get_ratio_terms(answer: Answer) -> tuple[Expression, ...]:
    """Return the terms of `answer` as a ratio, or `()` if it cannot be one."""
    match answer:
        case Ratio(terms):
            return terms
        case ClockTime((hours, minutes, seconds), None):
            return tuple(map(Fraction, (hours, minutes, seconds) if seconds else (hours, minutes)))
        case Quantity(value, unit=None, multiplier=1):
            return (value, Fraction(1))
    return ()

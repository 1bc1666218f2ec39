"""The rule for accepting a rounded decimal in place of a value whose decimal expansion does not terminate."""

from fractions import Fraction
from itertools import permutations

from ....schemas.outcomes import Verdict
from ..evaluation.approximation import is_rounding_of
from ..evaluation.equivalence import approximate_constant
from ..evaluation.time_budget import TimeBudget
from ..parsing.answer_types import Quantity
from ..question import Question
from ..verdicts import CORRECT, UNKNOWN, WRONG

_REQUESTS_ROUNDING = r"nearest|round|decimal place|significant|approximat"
_REQUESTS_EXACT_FORM = r"exact|fraction|simplest|simplif|lowest terms|in terms of|radical|terminating"
# Words in a question which suggest that its exact answer is irrational, or is a non-terminating decimal.
_MAY_BE_IRRATIONAL = (
    r"sqrt|√|root|\bpi\b|π|\^|[²³]|\b(?:sin|cos|tan|log|ln|e)\b|circ|radi|diamet|spher|cylind|cone|angle|diagonal|"
    r"hypotenuse|square|cube|gon\b|distance|magnitude|deviation|growth|decay|compound|geometric"
)
_MAY_NOT_TERMINATE = (
    r"speed|\brat(?:e|io)|average|\bmean\b|probab|chance|\bper\b|percent|%|\beach\b|\btimes?\b|how (?:long|fast|far)|"
    rf"\bwork|divid|shar(?:e|ing)|split|equal|slope|expect|[/=]|frac|{_MAY_BE_IRRATIONAL}"
)
_MAX_OPERANDS = 6
_MAX_RATIONAL_DENOMINATOR = 10**20  # the approximation of an irrational number has a much larger denominator


def compare_rounded(reference: Quantity, answer: Quantity, question: Question, budget: TimeBudget) -> Verdict:
    """Compare unequal values, one of which may be the other rounded to at least 3 significant digits."""
    if (reference.decimal_places is None) == (answer.decimal_places is None):
        return WRONG
    decimal_quantity, exact_quantity = (answer, reference) if reference.decimal_places is None else (reference, answer)
    assert isinstance(decimal_quantity.value, Fraction) and decimal_quantity.decimal_places
    if abs(decimal_quantity.value) * 10**decimal_quantity.decimal_places < 100 or not is_rounding_of(
        decimal_quantity, exact_quantity, budget
    ):
        return WRONG
    value = approximate_constant(exact_quantity.value, budget)
    if value is None or 10**20 % value.denominator == 0:  # a terminating decimal needs no rounding
        return WRONG
    if decimal_quantity is answer:
        if question.matches_text(_REQUESTS_EXACT_FORM):
            return WRONG
        return CORRECT if question.matches_request(_REQUESTS_ROUNDING) else UNKNOWN
    if _is_derivable(decimal_quantity.value, question):
        return WRONG
    if question.matches_text(rf"\b(?:{_REQUESTS_ROUNDING})"):
        return CORRECT
    if question.is_exercise:
        return WRONG
    # The reference is probably exact if it is a dyadic fraction, or if the question has numbers with two decimals.
    is_dyadic = decimal_quantity.value.denominator.bit_count() == 1
    if not question or is_dyadic or question.matches_text(rf"{_REQUESTS_EXACT_FORM}|\d\.\d\d"):
        return UNKNOWN
    is_rational = value.denominator < _MAX_RATIONAL_DENOMINATOR
    return CORRECT if question.matches_text(_MAY_NOT_TERMINATE if is_rational else _MAY_BE_IRRATIONAL) else UNKNOWN


def _is_derivable(value: Fraction, question: Question) -> bool:
    """Return whether `value` is exactly a small power of a given number, or the result of two operations on them.

    Such a reference is probably exact and not rounded. The given numbers are those in `question`.
    """
    numbers = [number for number in map(Fraction, sorted(question.numbers, key=len)[:_MAX_OPERANDS]) if number]
    shifted_values = {abs(value) * Fraction(10) ** shift for shift in range(-3, 4)}
    powers = {number**exponent for number in numbers for exponent in range(1, 5)}
    results = powers.union(*(_apply_all_operators(*pair) for pair in permutations(numbers, 2)))
    is_multiple = any(abs(value) * factor in numbers or abs(value) / factor in numbers for factor in range(2, 13))
    if is_multiple or not shifted_values.isdisjoint(results):
        return True
    return any(
        not _apply_all_operators(abs(value), third).isdisjoint(_apply_all_operators(first, second))
        for first, second, third in permutations([*numbers, Fraction(2)], 3)
    )


def _apply_all_operators(left: Fraction, right: Fraction) -> set[Fraction]:
    return {left + right, abs(left - right), left * right, left / right, right / left}

"""Comparison of numbers that are written in an explicit base, such as `231_7`."""

import re
from fractions import Fraction

from ....schemas.outcomes import Verdict
from ..parsing.answer_types import Answer, Quantity, RadixNumeral
from ..parsing.expression import Node
from ..question import Question
from ..verdicts import to_verdict


def compare_radix_numerals(reference: Answer, answer: Answer, question: Question) -> Verdict:
    """Compare the digits and bases of two answers, at least one of which is a `RadixNumeral`.

    A number without a base is taken to be in the base of the reference, or else in the base that `question` requests.
    """
    default_base = reference.base if isinstance(reference, RadixNumeral) else question.requested_base or 10
    expected, actual = _get_digits_and_base(reference, default_base), _get_digits_and_base(answer, default_base)
    return to_verdict(expected is not None and expected == actual)


def _get_digits_and_base(answer: Answer, default_base: int) -> tuple[Fraction | str, int] | None:
    match answer:
        case RadixNumeral(digits, base):
            return (digits.lstrip("0") if re.search("[A-F]", digits) else Fraction(digits)), base
        case Quantity(Fraction() as digits, unit=None, multiplier=1):
            return digits, default_base
        case Quantity(Node("mul", factors), unit=None, multiplier=1):  # the parser reads `2F` as a product
            return "".join(map(str, factors)).upper(), default_base
    return None

"""Checks of one instance's text. They need no model and no sandbox, so every row gets them."""

import re
from fractions import Fraction
from itertools import pairwise

from ....schemas.outcomes import Rejection, RejectionReason, Verdict
from ....schemas.problem import Problem
from ...exact.tasks.protocol import Instance
from ...exact.tasks.sampling import format_answer
from ...grader import compare
from ..format_checks import check_format

_MAX_STATEMENT_CHARS = 2_000
_MAX_SOLUTION_CHARS = 8_000

_MODULUS = re.compile(r"\\pmod\s*(\{(?:[^{}]|\{[^{}]*\})*\}|\d+)|\(mod \d+\)")
_DIGIT_SEPARATOR = re.compile(r"(?<=\d)(?:\{,\}|\\,)(?=\d{3})")
_NUMBER = re.compile(r"(-\s?)?(?:\\[dt]?frac\{(-?\d{1,99})\}\{(\d{1,99})\}|(\d{1,99})(?:/(\d{1,99}))?)")
_MATH_SPAN = re.compile(r"\$+([^$]+)\$+")
_ARITHMETIC = re.compile(r"(?:[\d\s+\-*/(){}^!]|\\(?:cdot|times|[dt]?frac|binom|left|right)(?![a-z]))+")


def check_instance(instance: Instance) -> Rejection | None:
    """Return a rejection if `instance` is too long or malformed, or if its last step does not end in its answer."""
    if len(instance.statement) > _MAX_STATEMENT_CHARS or sum(map(len, instance.steps)) > _MAX_SOLUTION_CHARS:
        detail = f"the statement exceeds {_MAX_STATEMENT_CHARS:,} characters, or the steps {_MAX_SOLUTION_CHARS:,}"
        return Rejection(RejectionReason.TOO_LARGE, detail)
    if rejection := check_format(Problem.create_seed(instance.statement, format_answer(instance))):
        return rejection
    if _find_last_number(instance.steps[-1]) != instance.answer:
        detail = f"the answer is {instance.answer}, but the last step ends in: {instance.steps[-1][-200:]}"
        return Rejection(RejectionReason.REFUTED, detail)
    return None


def check_arithmetic(instance: Instance) -> Rejection | None:
    """Return a rejection if a step has a false equation between two numeric expressions. Blocks on the grader."""
    for step in instance.steps:
        for span in _MATH_SPAN.findall(step):
            sides = [] if "mod" in span else [side.strip() for side in span.split("=")]
            for left, right in pairwise(sides):
                is_numeric = _ARITHMETIC.fullmatch(left) and _ARITHMETIC.fullmatch(right)
                # A span such as `+ 3 = 8` continues an expression that is outside it.
                if is_numeric and left[0] not in "+*/^" and left != right and compare(right, left) == Verdict.WRONG:
                    return Rejection(RejectionReason.REFUTED, f"a step states that {left[:200]} = {right[:200]}")
    return None


def _find_last_number(step: str) -> Fraction | None:
    if not (matches := _NUMBER.findall(_DIGIT_SEPARATOR.sub("", _MODULUS.sub("", step)))):
        return None
    sign, latex_numerator, latex_denominator, numerator, denominator = matches[-1]
    divisor = int(latex_denominator or denominator or 1)
    return Fraction(int(latex_numerator or numerator) * (-1 if sign else 1), divisor) if divisor else None

"""The check that an answer with the right value is also in the requested form, such as factored or simplified.

A form is required only if the question requests it and the reference has it.
"""

import math
import re
from collections.abc import Callable, Iterator
from fractions import Fraction

from ..lexicon import NUMBER
from ..parsing.answer_parser import parse_answer
from ..parsing.answer_types import Answer, AnswerList, Bracketed, Equation, Quantity
from ..parsing.expression import Expression, get_variables
from ..parsing.normalization import compact_notation
from ..question import Question
from . import complexity

Metric = Callable[[Expression], int | Fraction]

_MAX_EXERCISE_CHARS = 200
_HAS_OPERATION = re.compile(r".[-+*/^!.]|√|\\binom|\\frac|\)\(")
# The text before and after the expression of an exercise, in `Question.compact_text`.
_EXERCISE_PREFIX = re.compile(
    r"(?i)(?:simplify|reduce|factor|factori[sz]e|expand|evaluate|compute|calculate|find|write|express|convert|whatis)"
    r"(?:the|following|expression|valueof|completely|in[a-z]:|:)*$"
)
_EXERCISE_SUFFIX = re.compile(r"$|[?,]|\.(?!\d)|as|to|in|and")

_FORM_REQUEST_PREFIX = (
    r"\b(?:as|to|into|in) (?:an? |its )?(?:(?:single|simple|common|improper|terminating|repeating|positive) )*"
)
_FRACTION_BAR = re.compile(r"\\frac|[/÷]")
_MIXED_NUMBER = re.compile(r"\d(?: ?\\frac ?\{?| )(\d+)(?:\} ?\{|/)(\d+)|\d ?\\frac ?(\d)(\d)")
_SCIENTIFIC_NOTATION = re.compile(r"-?[1-9](?:\.\d+)?(?:\*10\^\{?-?\d+\}?|[eE][-+]?\d+)")
# Maps the pattern of a notation request to a predicate on the answer's text, because an expression tree does not record
# notation. These notations are required only in an exercise, where the conversion is the whole task.
_NOTATION_CHECKS: dict[str, Callable[[str], object]] = {
    rf"{_FORM_REQUEST_PREFIX}decimal": lambda text: not _FRACTION_BAR.search(text) and "%" not in text,
    rf"{_FORM_REQUEST_PREFIX}fraction": lambda text: _FRACTION_BAR.search(text) and "." not in text,
    r"\b(?:as|to|into) an improper fraction": lambda text: not _MIXED_NUMBER.search(text),
    rf"{_FORM_REQUEST_PREFIX}percent": lambda text: "%" in text or not _FRACTION_BAR.search(text),
    rf"{_FORM_REQUEST_PREFIX}mixed (?:number|fraction)": _MIXED_NUMBER.search,
    rf"{_FORM_REQUEST_PREFIX}(?:scientific notation|standard form)": lambda text: _SCIENTIFIC_NOTATION.fullmatch(
        compact_notation(text)
    ),
    r"\bround|nearest|decimal places?|significant": lambda text: re.fullmatch(r"[-≈¤{ ]*[\d,.]+[} %]*", text),
}

_REQUESTS_SIMPLIFICATION = (
    r"\bsimplif(?:y|ied)|simplest|(?:lowest|like) terms|irreducible|(?:^|[,:] |and )(?:reduce|cancel)\b|"
    r"reduced (?:fraction|form)|(?:fully|completely) reduced"
)
_REQUESTS_PRIME_FACTORS = (
    r"prime[- ](?:factori[sz]|decomp)|product of (?:its |powers of )?prime|(?:into|as) (?:its )?prime"
)
_REQUESTS_FACTORING = (
    r"(?:^|[,:] |and |ly |then |please )factor(?:i[sz]e)?\b|factori?[sz]?ed form|factori[sz]ation|as a product"
)
_REQUESTS_EXPANSION = (
    r"\bexpand\b|expanded form|(?:the|binomial) expansion of|multiply out|\bdistribute\b(?! \d+ [a-z]{3})|"
    r"remove the (?:brackets|parentheses)"
)
# Maps the pattern of a request to the complexity metrics on which an answer must not exceed the reference.
_METRICS_BY_REQUEST: dict[str, tuple[Metric, ...]] = {
    _REQUESTS_PRIME_FACTORS: (complexity.has_composite_factor,),
    _REQUESTS_FACTORING: (complexity.score_incomplete_factoring, complexity.has_composite_factor),
    _REQUESTS_EXPANSION: (complexity.has_unexpanded_product, complexity.has_pending_operation),
    _REQUESTS_SIMPLIFICATION: (
        complexity.is_unevaluated,
        complexity.is_reducible,
        complexity.has_pending_operation,
        complexity.has_unexpanded_term,
        complexity.get_denominator_degree,
    ),
    r"rationali[sz]e|rational denominator|form \W*a ?\+ ?bi": (complexity.has_irrational_denominator,),
    r"complet\w+ the square|vertex form": (complexity.count_variable_uses,),
    r"single (?:log|power|exponent|radical|fraction)|as a power": (complexity.count_operands,),
    rf"{_FORM_REQUEST_PREFIX}(?:integer|whole number|number|decimal|fraction)\b(?! of)": (complexity.is_unevaluated,),
}


def has_required_form(reference: str, answer: str, question: Question) -> bool:
    """Return whether `answer` has every form that `question` requests. The texts are normalized and equal in value."""
    if not question or compact_notation(reference) == compact_notation(answer) or re.match(r"\(? ?§?[A-J] ?\)", answer):
        return True
    if _is_copy_of_question(answer, question) or _is_notation_missing(reference, answer, question):
        return False
    expected, actual = list(_get_expressions(parse_answer(reference))), list(_get_expressions(parse_answer(answer)))
    if not expected or not actual or expected == actual:
        return True
    metrics = _select_metrics(answer, question, is_constant=not any(map(get_variables, expected)))
    return all(max(map(metric, actual)) <= max(map(metric, expected)) for metric in metrics)


def _select_metrics(answer: str, question: Question, is_constant: bool) -> Iterator[Metric]:
    for request, metrics in _METRICS_BY_REQUEST.items():
        if question.matches_text(request) if question.is_exercise else question.matches_request(request):
            yield from metrics
            if request in (
                _REQUESTS_PRIME_FACTORS,
                _REQUESTS_FACTORING,
            ):  # a product is then the result, not an unevaluated operation
                return
    if not is_constant:
        if question.is_exercise and question.matches_request("multiply|product|standard form"):
            yield from _METRICS_BY_REQUEST[_REQUESTS_EXPANSION]
    elif (question.is_exercise and not _SCIENTIFIC_NOTATION.fullmatch(compact_notation(answer))) or (
        # In a word problem, "calculate" requires evaluation only if every number in `answer` is from the question.
        question.matches_request(r"\b(?:compute|calculate|evaluate|work out)\b")
        and set(NUMBER.findall(answer)) <= question.numbers
    ):
        yield from (complexity.is_unevaluated, complexity.has_pending_operation)


def _is_notation_missing(reference: str, answer: str, question: Question) -> bool:
    """Return whether `answer` lacks a requested notation that `reference` has, or is an unreduced mixed number."""
    reference, answer = (re.split("[=≈]", text)[-1].strip() for text in (reference, answer))
    mixed_number = _MIXED_NUMBER.search(answer)
    is_reducible = mixed_number and math.gcd(*(int(digits) for digits in mixed_number.groups() if digits)) > 1
    if is_reducible and question.matches_request(_REQUESTS_SIMPLIFICATION):
        return True
    return any(
        has_notation(reference)
        and not has_notation(answer)
        and question.matches_request(request)
        and question.is_exercise
        for request, has_notation in _NOTATION_CHECKS.items()
    )


def _is_copy_of_question(answer: str, question: Question) -> bool:
    """Return whether `answer` is the expression of an exercise: `2^{10}` does not answer `Compute 2^{10}`."""
    if len(question.text) > _MAX_EXERCISE_CHARS or not _HAS_OPERATION.search(answer):
        return False
    before, copied_text, after = question.compact_text.rpartition(compact_notation(answer))
    return bool(copied_text and _EXERCISE_PREFIX.search(before) and _EXERCISE_SUFFIX.match(after))


def _get_expressions(answer: Answer) -> Iterator[Expression]:
    match answer:
        case Quantity(value):
            yield value
        case Equation():
            yield from _get_expressions(answer.right)
        case AnswerList(items) | Bracketed(_, items):
            for item in items:
                yield from _get_expressions(item)

"""Comparison of two answer texts: fast paths, normalization, parsing and the check of the requested form."""

import re
from fractions import Fraction
from functools import partial

from ....schemas.outcomes import Verdict
from ...text.boxes import find_last_box_content
from ..answer_order import requires_order
from ..evaluation.time_budget import TimeBudget
from ..extraction.references import get_reference_items
from ..parsing.answer_parser import parse_answer
from ..parsing.answer_types import AnswerList, Quantity
from ..parsing.normalization import normalize_notation
from ..parsing.repeating_decimals import expand_repeating_decimal
from ..question import Question
from ..verdicts import CORRECT, UNKNOWN, WRONG, combine_all, combine_any, to_verdict
from .answer_comparator import AnswerComparator
from .multiple_choice import compare_choices
from .required_forms import has_required_form

_MAX_ANSWER_CHARS = 2000
_PLAIN_NUMBER = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?", re.A)
_MIXED_NUMBER = re.compile(r"(\d+) §and (?=\\frac|\d+/)")
_ORDERED_SEPARATOR = re.compile(r"[<>]|(?<=\d) ?§?(?:[Rr]|remainder) ?(?=\d+$)")


def compare_texts(reference: str, answer: str, question: Question, budget: TimeBudget) -> Verdict:
    """Compare `answer` with `reference`, which may be a serialized list or a worked solution.

    Raise `BudgetExceededError` if `budget` is exhausted.
    """
    reference, answer = reference.strip(), answer.strip()
    if reference == answer:
        return CORRECT if reference else UNKNOWN
    items = get_reference_items(reference, answer, question)
    verdict = _compare_extracted(", ".join(items), answer, question, budget)
    if verdict is not CORRECT and len(items) > 1:  # the items may be alternative notations of one answer
        equivalence = combine_all(_compare_extracted(items[0], item, Question(None), budget) for item in items[1:])
        if equivalence is CORRECT and len(set(items)) > 1:
            return combine_any(_compare_extracted(item, answer, question, budget) for item in items)
    return verdict


def _compare_extracted(reference: str, answer: str, question: Question, budget: TimeBudget) -> Verdict:
    if reference == answer:
        return CORRECT
    if _PLAIN_NUMBER.fullmatch(reference) and _PLAIN_NUMBER.fullmatch(answer):
        return to_verdict(Fraction(reference) == Fraction(answer))
    if max(len(reference), len(answer)) > _MAX_ANSWER_CHARS:
        return UNKNOWN
    reference = normalize_notation(find_last_box_content(reference) or reference)
    answer = normalize_notation(find_last_box_content(answer) or answer)
    if not reference or not answer:
        return WRONG if reference else UNKNOWN
    if reference.replace("§", "") == answer.replace("§", ""):
        return CORRECT
    comparator = partial(_compare_normalized, question=question, budget=budget)
    verdict = compare_choices(reference, answer, question, comparator) or combine_any(
        comparator(expected, actual)
        for expected in expand_repeating_decimal(reference)
        for actual in expand_repeating_decimal(answer)
    )
    return WRONG if verdict is CORRECT and not has_required_form(reference, answer, question) else verdict


def _compare_normalized(reference_text: str, answer_text: str, question: Question, budget: TimeBudget) -> Verdict:
    """Parse and compare two normalized texts.

    `100,200` and `2 and 3/4` can each be one number or two. The type of the other text resolves that ambiguity.
    """
    reference, answer = parse_answer(reference_text), parse_answer(answer_text)
    if isinstance(reference, AnswerList) and not isinstance(answer, AnswerList):
        if _is_ordered_chain(answer_text, question):
            answer = parse_answer(_ORDERED_SEPARATOR.sub(", ", answer_text))
        elif "," in answer_text:
            answer = parse_answer(answer_text, thousands_separators=False)
    elif isinstance(answer, AnswerList) and not isinstance(reference, AnswerList) and "," in reference_text:
        reference = parse_answer(reference_text, thousands_separators=False)
    if isinstance(reference, Quantity) and (mixed_number := _MIXED_NUMBER.match(answer_text)):
        answer = parse_answer(f"{mixed_number[1]} {answer_text[mixed_number.end() :]}")
    return AnswerComparator(question, budget).compare_answers(reference, answer)


def _is_ordered_chain(text: str, question: Question) -> bool:
    """Return whether `text` is a list written as `1 < 2 < 5` or `7 R 5`, in the direction that `question` requests."""
    if not _ORDERED_SEPARATOR.search(text) or question.matches_text("[<>≤≥]|inequalit"):
        return False
    is_descending = question.matches_request(r"descending|decreasing|(?:great|larg|bigg|high)est (?:to|first)")
    return ("<" if is_descending else ">") not in text and requires_order(question)

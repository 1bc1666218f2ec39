"""Comparison of multiple-choice answers, which may be given as letters, as the options' values, or as both."""

import re
from collections.abc import Callable

from ....schemas.outcomes import Verdict
from ..answer_order import requires_order
from ..parsing.normalization import normalize_notation
from ..question import Question
from ..verdicts import CORRECT, WRONG, to_verdict

Comparator = Callable[[str, str], Verdict]

_CHOICE = re.compile(
    r"(?:§?(?i:option|choice|answer) ?)?"
    r"(?:[(\[] ?§?([A-Ja-j]) ?[)\]]|§?([A-J])(?:[).:]|$|(?= [(-] ?\S))|§?([a-j])\)?$)(?![*/^+(-])(.*)"
)
_ANOTHER_CHOICE = re.compile(r"(?:§or|§and|[,/]|^ -) ?\(?§?[A-J]\b|\( ?§?[A-J] ?\)")
_LIST_PREFIX = re.compile(r"(?i)^(?:§?(?:both|only|options|choices) )+|[\[\]⦃⦄{}'\"]| §only$")
_LIST_SEPARATOR = re.compile(r"(?:[,;&]|§and\b| )*(?:[,;&]|§and\b) *|(?<=[A-J)]) (?=\(?§?[A-J]\b)|(?<=\))(?=\()")


def compare_choices(reference: str, answer: str, question: Question, comparator: Comparator) -> Verdict | None:
    """Compare two normalized texts, using `comparator` for values. Return None if neither text names an option."""
    if len(expected_letters := _parse_letters(reference, question)) > 1:
        return _compare_selections(expected_letters, answer, question, comparator)
    (expected_letter, _), (actual_letter, actual_value) = _parse_choice(reference), _parse_choice(answer)
    if expected_letter is None and actual_letter is None:
        return None
    options = _normalize_options(question)
    if not options:
        # Without options, a lower-case letter is a variable.
        if actual_letter is None or reference.islower() or answer[:2].islower():
            return None
        if expected_letter:
            return to_verdict(expected_letter == actual_letter)
        return comparator(reference, actual_value) if actual_value else None
    if actual_letter not in options:
        return comparator(options[expected_letter], answer) if expected_letter in options else None
    if _matches_other_option(actual_letter, actual_value, options, comparator):
        return WRONG
    if expected_letter in options:
        return to_verdict(expected_letter == actual_letter)
    return comparator(reference, options[actual_letter])


def _compare_selections(expected: list[str], answer: str, question: Question, comparator: Comparator) -> Verdict | None:
    """Compare `answer` with a reference that selects several options, whose letters are `expected`."""
    options = _normalize_options(question)
    actual = _parse_letters(answer, question)
    if not actual:
        return comparator(", ".join(options[letter] for letter in expected), answer) if options else None
    if any(_matches_other_option(*_parse_choice(item), options, comparator) for item in _split_items(answer)):
        return WRONG
    return to_verdict(expected == actual if requires_order(question) else sorted(expected) == sorted(actual))


def _parse_letters(text: str, question: Question) -> list[str]:
    """Return the letters of `A, C`, `(A) 2 and (C) 5` or `AC`, or an empty list if `text` is anything else."""
    if not re.search("[A-J]", text) and not (re.match(r"\(?[a-j]\b", text) and question.options):
        return []
    if re.fullmatch("§?[A-J]{2,}", text):
        letters = list(text.lstrip("§"))
        # Without options, `CAB` may be a word or an angle.
        if letters != sorted(set(letters)) and not requires_order(question) and not question.options:
            return []
    else:
        choices = [_parse_choice(item) for item in _split_items(text)]
        letters = [letter for letter, _ in choices if letter]
        if len(letters) < len(choices):
            return []
    return letters if not question.options or set(letters) <= set(question.options) else []


def _split_items(text: str) -> list[str]:
    return [item.strip() for item in _LIST_SEPARATOR.split(_LIST_PREFIX.sub("", text)) if item.strip()]


def _parse_choice(text: str) -> tuple[str | None, str]:
    """Return the letter and the value of `(C) 29`. The letter is None unless `text` names exactly one option."""
    match = _CHOICE.fullmatch(text)
    if match is None or _ANOTHER_CHOICE.search(match[4]):
        return None, text
    return (match[1] or match[2] or match[3]).upper(), re.sub(r"^(?::| - )", "", match[4]).strip()


def _normalize_options(question: Question) -> dict[str, str]:
    return {letter: normalize_notation(option) for letter, option in question.options.items()}


def _matches_other_option(letter: str | None, value: str, options: dict[str, str], comparator: Comparator) -> bool:
    """Return whether `value` is the value of an option other than `letter`."""
    other_options = (option for other_letter, option in options.items() if other_letter != letter)
    return bool(letter and value) and any(comparator(option, value) is CORRECT for option in other_options)

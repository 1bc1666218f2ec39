"""Comparison of answers that are words."""

import re

from ....schemas.outcomes import Verdict
from ..parsing.answer_types import Answer, Quantity, Words
from ..parsing.expression import Node
from ..parsing.units import are_descriptive
from ..question import Question
from ..verdicts import CORRECT, UNKNOWN, WRONG, to_verdict

_LINKING_WORDS = {"the", "a", "an", "is", "was", "has", "had", "will", "did", "does"}
_MAX_NAME_WORDS = 2  # a longer text is a sentence, and two sentences can be equivalent without sharing a word


def compare_words(reference: Answer, answer: Answer, question: Question) -> Verdict:
    """Compare two answers, at least one of which is `Words`."""
    expected, actual = _get_words(reference), _get_words(answer)
    if expected is None or actual is None:
        return _compare_words_with_math(expected or actual or (), is_reference=actual is None)
    shorter_words, longer_words = sorted(
        ([_strip_plural(word) for word in words] for words in (expected, actual)), key=len
    )
    if shorter_words == longer_words or _adds_only_request_words(shorter_words, longer_words, question):
        return CORRECT
    if _is_subject_of(actual, expected, question):
        return CORRECT
    if len(longer_words) <= _MAX_NAME_WORDS or (
        len(shorter_words) == len(longer_words) and sum(map(str.__ne__, shorter_words, longer_words)) == 1
    ):
        return WRONG
    if expected in (("yes",), ("no",)):
        return to_verdict(expected[0] == actual[0]) if actual[0] in ("yes", "no") else UNKNOWN
    return WRONG if len(expected) <= _MAX_NAME_WORDS and set(shorter_words).isdisjoint(longer_words) else UNKNOWN


def _strip_plural(word: str) -> str:
    return word.removesuffix("s") if len(word) > 4 else word


def _get_words(answer: Answer) -> tuple[str, ...] | None:
    """Return the words of `answer`, or None. A variable or a product of variables counts as one short word."""
    match answer:
        case Words(words):
            return words
        case Quantity(str(letter), None):
            return (letter.lower(),)
        case Quantity(Node("mul", letters), None) if all(isinstance(letter, str) for letter in letters):
            return ("".join(map(str, letters)).lower(),)
    return None


def _compare_words_with_math(words: tuple[str, ...], is_reference: bool) -> Verdict:
    """Return `UNKNOWN` if `words` could describe the mathematical value that they are compared with, else `WRONG`.

    `is_reference` is true if `words` are the reference, and false if they are the answer.
    """
    has_number = any(word[-1].isdigit() for word in words)
    if is_reference:
        return UNKNOWN if has_number or len(words) > _MAX_NAME_WORDS else WRONG
    return UNKNOWN if has_number and are_descriptive(list(words)) else WRONG


def _is_subject_of(answer: tuple[str, ...], reference: tuple[str, ...], question: Question) -> bool:
    """Return whether `answer` is the name with which `reference` starts, as `Lena` is for `Lena's team`."""
    remaining_words = reference[len(answer) :]
    if reference[: len(answer)] != answer or not question.matches_request(r"\b(?:who|whose|which)\b"):
        return False
    name = re.escape(answer[-1])
    return (
        question.matches_text(rf"\b{name}'s|\bwho\b")
        and not question.matches_request(f"which {name}")
        and "and" not in remaining_words
        and are_descriptive(list(remaining_words))
        and all(len(word) > 1 for word in remaining_words)
    )


def _adds_only_request_words(shorter_words: list[str], longer_words: list[str], question: Question) -> bool:
    """Return whether `longer_words` adds only words of the request: `Lena won` versus `Lena`, for `Who won?`."""
    clause = re.search(r"\b(?:who|whose|which|what)\b([^,:?]*)", question.request)
    if not shorter_words or clause is None or " or " in clause[1]:
        return False
    request_words = [_strip_plural(word) for word in re.findall(r"\w+", clause[1])]
    if longer_words[: len(shorter_words)] == shorter_words:
        allowed_words = {*request_words, *map(_strip_plural, _LINKING_WORDS - {"a"})}
        return set(longer_words[len(shorter_words) :]) <= allowed_words and not set(shorter_words) <= set(request_words)
    return longer_words == request_words[:1] + shorter_words

"""Extraction of the answer from a data set's reference, which may be a serialized list or a worked solution."""

import re

from ...text.boxes import find_boxes
from ..question import Question
from .extractor import extract_answer
from .wrappers import QUOTED_STRING, unquote_string

_LIST_ITEM = re.compile(QUOTED_STRING, re.S)
_STRING_LIST = re.compile(rf"(?:array\()?[\[(]\s*((?>(?:(?:{QUOTED_STRING})[,\s]*+)+))[\])](?:, dtype=\S+\))?", re.S)
_NUMBER_LIST = re.compile(r"\[(-?[\d./]+(?:, ?-?[\d./]+)+)\]")
_REQUESTS_LIST = r"\b(?:roots|zeros|solutions|solve|eigenvalues|divisors|factors|primes|integers|list)\b"
_REQUESTS_INTERVAL = r"[<>≤≥]|\\[lg]eq?\b|inequalit|interval|range|domain|vector|system"
_HAS_FINAL_ANSWER = re.compile(r"\\boxed|\\fbox|####|(?i:answer)(?:\W{0,3}[:>]| is\b)|\nA: ")
_WORD = re.compile(r"(?<![\\\w{])[A-Za-z]{2,}")
_MIN_SOLUTION_WORDS = 3


def get_reference_items(reference: str, answer: str, question: Question) -> list[str]:
    """Return the items of a serialized list, the final boxes of a worked solution, or else a single answer."""
    if strings := _STRING_LIST.fullmatch(reference):
        return [unquote_string(item) for item in _LIST_ITEM.findall(strings[1])]
    # `[2, 3]` is an interval or a vector unless the question asks for several values.
    numbers = _NUMBER_LIST.fullmatch(reference)
    if (
        numbers
        and "[" not in answer
        and question.matches_request(_REQUESTS_LIST)
        and not question.matches_text(_REQUESTS_INTERVAL)
    ):
        return numbers[1].split(",")
    final_answer = _extract_reference_answer(reference, question)
    items = final_answer.split(", ")
    if len(items) > 1 and set(items) <= {box.content for box in find_boxes(reference)}:
        return list(dict.fromkeys(items))
    return [final_answer]


def _extract_reference_answer(reference: str, question: Question) -> str:
    """Return the final answer of `reference` if it is a worked solution, else `reference` itself."""
    is_solution = _HAS_FINAL_ANSWER.search(reference) or (
        (reference.endswith(".") or "\n" in reference)
        and re.match(r"[A-Z][a-z]*\b[ ,']", reference.rpartition("\n")[2].rpartition(". ")[2])
        and len(_WORD.findall(reference)) >= _MIN_SOLUTION_WORDS
        and question.expects_number
    )
    return (is_solution and extract_answer(reference, question)) or reference

"""Parse an answer cell, which may contain a list, a remark or a placeholder."""

import re
from collections.abc import Callable
from typing import Any

from ...schemas.records import NumberText
from .cells import is_placeholder, parse_container, read_text, read_texts
from .errors import UnusableRowError

EquivalenceCheck = Callable[[str, str], bool]

PROOF_ERROR_MESSAGE = "a proof problem has no final answer to grade"

_MAX_ALTERNATIVES = 20
_MAX_REMARK_CHARS = 300
_TYPOGRAPHY = re.compile(r"\\(?:left|right|text|mathrm|displaystyle|[,;! ()])|(?<=\\)[dt](?=frac)|[\s$]")
_BRACED_TOKEN = re.compile(r"\{(\\[a-z]+|[^{}])\}")
_MULTI_VALUE_REQUEST = re.compile(
    r"\b(?:(?:find|what are|give|determine|enter|name) (?:all|both|the (?:\w+ )?(?:roots|solutions|zeroe?s|\w*values"
    r"|coordinates))|list the|as a (?:list|vector)|separated by|ordered pair|respectively|in order(?! to)"
    r"|multiplicity)\b",
    re.IGNORECASE,
)
_NOT_UNIQUE_REMARK = re.compile(
    r"(?:\\quad|\\ |[\s,;])*+(\\text\s*\{\s*)?[(（]\s*(\\text\s*\{\s*)?"
    r"(?:(?:the )?answers? (?:(?:is|are) not unique|(?:may|will|can) vary)|not unique|答案不唯一)[^()（）]*[)）]"
    r"(?(1)\s*\})\.?",
    re.IGNORECASE,
)
_ANSWER_PREFIX = re.compile(
    r"(\\text\s*\{\s*)?(?:(?:thus|so|therefore|hence),? )?(?:the )?(?:final |correct )?answer(?: is\b:?|:)\s*"
    r"(?(1)\}(?:\\ |\s)*)(?!not )(\S.*?)\.?",
    re.IGNORECASE,
)
_PROOF_PLACEHOLDER = re.compile(r"proof|prove[dn]?|q\.?e\.?d\.?|证明", re.IGNORECASE)
_MAX_WRAPPED_CHARS = 80
_WRAPPER = re.compile(
    r"\\(?:text[a-z]*|mathrm|boxed)\s*\{(.*)\}|\$(.+)\$|[(\[<\"'*]+(.*?[a-z].*?)[)\]>\"'*]+|(.+)\.", re.I
)


def strip_typography(text: str) -> str:
    return _BRACED_TOKEN.sub(r"\1", _TYPOGRAPHY.sub("", text))


def is_same_notation(first: str, second: str) -> bool:
    """Return whether two answers differ only in spacing, optional braces and delimiters."""
    return strip_typography(first) == strip_typography(second)


def has_multi_value_request(statement: str) -> bool:
    return _MULTI_VALUE_REQUEST.search(statement) is not None


def read_answer(cell: Any, statement: str, is_equivalent: EquivalenceCheck) -> str:
    """Return `cell` as one string. A list is joined with commas, unless its items are equivalent answers."""
    if not isinstance(cell := parse_container(cell, ("['", '["')), list):
        return _remove_remarks(read_text(cell).strip())
    while len(cell) == 1 and isinstance(cell[0], list):
        cell = cell[0]
    if cell and all(isinstance(item, list) for item in cell):
        return _format_number_array(cell)
    items = read_texts(cell)
    if items and len(items) < len(cell):
        raise UnusableRowError("the answer is a list with a missing item")
    if len(items) > 1 and _are_alternatives(cell, items, statement, is_equivalent):
        del items[1:]
    return _remove_remarks(", ".join(items))


def _format_number_array(value: Any) -> str:
    """Format nested lists of numbers, such as a matrix, with brackets."""
    if isinstance(value, list):
        return f"[{', '.join(map(_format_number_array, value))}]"
    if not isinstance(value, NumberText | int | float) or not (text := read_text(value)):
        raise UnusableRowError("the answer is a nested list with an item that is not a number; write it as one string")
    return text


def _are_alternatives(cell: list[Any], items: list[str], statement: str, is_equivalent: EquivalenceCheck) -> bool:
    """Return whether `items` are notations of one answer, as opposed to the parts of an answer."""
    if len(items) > _MAX_ALTERNATIVES or not all(type(item) is str for item in cell):
        return False  # a JSON number has no alternative notations
    if len(set(items)) == 1:
        return not has_multi_value_request(statement)
    return all(item == items[0] or is_equivalent(items[0], item) for item in items[1:])


def _remove_remarks(answer: str) -> str:
    """Remove "(the answer is not unique)" and a leading "Thus, the answer is"."""
    # The substring tests avoid running the patterns on most answers. "nswer" matches "Answer" and "answer".
    if len(answer) > _MAX_REMARK_CHARS or not ("nswer" in answer or "unique" in answer or "唯一" in answer):
        return answer
    answer = _NOT_UNIQUE_REMARK.sub("", answer).strip()
    return match[2] if (match := _ANSWER_PREFIX.fullmatch(answer)) else answer


def check_answer(answer: str, statement: str) -> None:
    """Raise `UnusableRowError` if `answer` is a placeholder that `statement` does not offer as a choice."""
    if answer.isdecimal():
        return
    text = _remove_wrappers(answer)
    if _PROOF_PLACEHOLDER.fullmatch(text):
        raise UnusableRowError(PROOF_ERROR_MESSAGE)
    if is_placeholder(text) or text == "[]":
        if text.isalpha() and re.search(rf"\bor \W?{text}\b", statement, re.IGNORECASE):  # "True, False or Unknown?"
            return
        raise UnusableRowError(f"no answer: {answer!r} is a placeholder")


def _remove_wrappers(text: str) -> str:
    """Remove the LaTeX commands, brackets, quotes and final period around a short `text`."""
    while len(text) <= _MAX_WRAPPED_CHARS and (wrapper := _WRAPPER.fullmatch(text)):
        text = "".join(wrapper.groups("")).strip()
    return text

"""Selection of the boxes that together form the final answer of a reply."""

import re

from ...text.boxes import Box
from ..answer_order import get_requested_names
from ..lexicon import compile_phrases
from ..question import Question
from .cue_phrases import CONCLUSION, RECONSIDERATION, RETRACTION

_ALTERNATIVE = compile_phrases(
    "or|alternatively|otherwise|also|either|maybe|perhaps|possibly|^if",
    "another|the other|the (?:second|third) (?:root|solution)",
)
_CORRECTION = compile_phrases(
    r"but|however|correct\w*|instead|mistake|wrong|revis\w+|actually|should be|sorry|not?", "wait|hmm+|nope|I mean"
)
_REQUESTS_SEVERAL_VALUES = (
    r"(?:find|determine|compute|list) all\b|what are\b|(?:maximum|minimum|largest|smallest)(?: \w+)? and\b"
)


def select_final_boxes(text: str, boxes: list[Box], question: Question) -> list[Box]:
    """Return the last box and the boxes listed with it, whether they are further solutions or alternative guesses."""
    start = len(boxes) - 1
    while start and boxes[start - 1].content:
        if not _is_list_separator(text[boxes[start - 1].end : boxes[start].start], question):
            break
        start -= 1
    return boxes[start:]


def _has_requested_name(text: str, question: Question) -> bool:
    return any(name in text.lower() for name in get_requested_names(question))


def _is_list_separator(separator: str, question: Question) -> bool:
    """Return whether `gap`, the text between two boxes, lists them together and does not replace the first."""
    if len(separator) > 2000 or RETRACTION.search(separator) or RECONSIDERATION.search(separator):
        return False
    last_sentence = re.split(r"[.!?]\s+", separator)[-1]
    has_conclusion = CONCLUSION.search(separator) is not None
    if _ALTERNATIVE.search(last_sentence) and len(last_sentence) < 60 and not has_conclusion:
        return True
    if _CORRECTION.search(separator):
        return False
    if question.is_chain and "\n" in separator:  # the earlier box answers an earlier problem
        return False
    if "answer" in separator.lower():  # an "Answer:" directly after another answer is an alternative, not a summary
        return re.fullmatch(r"(?i)\W*answer\W*", separator) is not None
    if question.matches_request(_REQUESTS_SEVERAL_VALUES) and question.matches_text(r"\band\b"):
        return True
    if _has_requested_name(last_sentence, question) and len(separator) < 80:
        return True
    is_same_sentence = last_sentence == separator and "\n" not in separator
    return not has_conclusion and (is_same_sentence or len(re.findall(r"[A-Za-z]{3,}", separator)) < 2)

"""Extraction of the final answer of a whole response: from a box, from an answer marker, or from plain prose."""

import re

from ...text.boxes import Box, find_boxes
from ...text.number_words import SCALES
from ...text.reasoning import strip_reasoning
from ..answer_order import find_label_order
from ..evaluation.approximation import is_rounding_of
from ..evaluation.time_budget import BudgetExceededError, TimeBudget
from ..lexicon import NUMBER
from ..parsing.expression_parser import ParseError
from ..parsing.normalization import normalize_notation
from ..parsing.scalar_parser import parse_quantity
from ..question import Question
from .answer_markers import PROSE_WINDOW_CHARS, find_superseding_answer, truncate_prose
from .box_groups import select_final_boxes
from .cue_phrases import CONCLUSION, HEDGE, NEGATION_AFTER, is_negated
from .prose import append_alternative, apply_corrections, extract_from_prose
from .sentences import get_tail
from .translation import translate_cue_phrases
from .wrappers import unwrap_answer

# Only the end of a longer reply is searched, which bounds the CPU time.
_MAX_REPLY_CHARS = 200_000
_MAX_ROUNDED_CHARS = 100
_SUFFIX_START_CHARS = 200

_EXPRESSION_BEFORE = re.compile(r"(?:[$=(] ?-|\\frac\{|\\sqrt\{|\}\{)$")
_EXPRESSION_AFTER = re.compile(r"\\sqrt|\\pi|\^\{?\d")
_VALUE_WITHOUT_DIGITS = re.compile(r"(?i)\\|[π∞∅]|\b(?:none|no|undefined|infinit\w+|pi)\b")
_SCALE_AFTER = re.compile(rf"(?:\$|\\\))?( (?:{'|'.join(SCALES)}))\b")


def extract_answer(response: str, question: Question) -> str | None:
    """Return the final answer of `response`, or None if it has none."""
    reply = strip_reasoning(response)
    text = reply and unwrap_answer(reply[-_MAX_REPLY_CHARS:])
    if not text:
        return None
    if boxes := find_boxes(text):
        return _extract_from_boxes(text, boxes, question)
    return extract_from_prose(translate_cue_phrases(truncate_prose(text)), question)


def _extract_from_boxes(text: str, boxes: list[Box], question: Question) -> str | None:
    final_boxes = select_final_boxes(text, boxes, question)
    last_box = final_boxes[-1]
    if not last_box.content:
        return None
    prefix = _get_sentence_prefix(text, last_box)
    suffix = translate_cue_phrases(_truncate_suffix(text[last_box.end :]))
    if NEGATION_AFTER.match(suffix):
        return extract_from_prose(re.split(r"[.;?]\s|$", suffix, maxsplit=1)[1], question)
    if is_negated(prefix, ""):  # in "\boxed{9}, not \boxed{8}" the answer is the previous box
        has_previous_box = "boxed" in prefix and len(boxes) > 1
        return _extract_from_boxes(text[: boxes[-2].end], boxes[:-1], question) if has_previous_box else None
    if len(final_boxes) == 1 and HEDGE.search(prefix[-30:]) and not CONCLUSION.search(prefix):
        return None
    if _EXPRESSION_BEFORE.search(prefix) or _EXPRESSION_AFTER.match(suffix):  # only part of the value is boxed
        return extract_from_prose(get_tail(f"{prefix}{{{last_box.content}}}{suffix}", PROSE_WINDOW_CHARS), question)
    answer = ", ".join(box.content or "" for box in _order_boxes(text, final_boxes, question))
    if scale := _SCALE_AFTER.match(suffix):
        answer += scale[1]
    if (marked_text := find_superseding_answer(suffix)) and (later_answer := extract_from_prose(marked_text, question)):
        if not _is_restatement(later_answer, marked_text, answer, question):
            return later_answer
        suffix = marked_text
    return apply_corrections(append_alternative(answer, suffix), suffix, question)


def _truncate_suffix(suffix: str) -> str:
    """Shorten the text after a box. Its start is always kept, because it may retract or extend the boxed answer."""
    truncated_suffix = truncate_prose(suffix)
    if suffix.startswith(truncated_suffix[:_SUFFIX_START_CHARS]):
        return truncated_suffix
    return f"{suffix[:_SUFFIX_START_CHARS]}\n\n{truncated_suffix}"


def _order_boxes(text: str, boxes: list[Box], question: Question) -> list[Box]:
    """Sort `boxes` in the order of the values that `question` names, if the text before each box names one."""
    if len(boxes) < 2:
        return boxes
    starts = [max(0, boxes[0].start - 40), *(box.end for box in boxes[:-1])]
    order = find_label_order([text[start : box.end] for start, box in zip(starts, boxes, strict=True)], question)
    return [boxes[index] for index in order] if order else boxes


def _is_restatement(later_answer: str, marked_text: str, boxed_answer: str, question: Question) -> bool:
    """Return whether `later_answer`, from `marked_text`, only describes, rounds or partly repeats `boxed_answer`."""
    later_numbers, boxed_numbers = NUMBER.findall(later_answer), NUMBER.findall(boxed_answer)
    sentence = re.split(r"[.!?]\s|\n\n", marked_text)[0]
    if not later_numbers:
        is_value = _VALUE_WITHOUT_DIGITS.search(later_answer) or later_answer in question.options
        return bool(boxed_numbers) and not is_value
    if word := re.fullmatch(r"(?:\\text\w*\{)?\(?(?:([A-Za-z]{3,})|[A-J])\)?\}?", boxed_answer):
        return word[1].lower() in sentence.lower() if word[1] else not question.options
    sentence_numbers = NUMBER.findall(sentence)
    follows_marker = re.match(rf"(?:Answer:|A:|.*=)?\W*{re.escape(later_answer)}", sentence)
    is_new_value = follows_marker and later_numbers[0] not in boxed_numbers
    if len(sentence_numbers) > len(later_numbers) and not is_new_value and {*boxed_numbers} <= {*sentence_numbers}:
        return bool(boxed_numbers)
    if "." not in later_answer or NUMBER.fullmatch(boxed_answer) or len(boxed_answer) > _MAX_ROUNDED_CHARS:
        return False
    try:
        decimal, exact = (
            parse_quantity(re.split("[=≈]", normalize_notation(text))[-1].strip())
            for text in (later_answer, boxed_answer)
        )
        return is_rounding_of(decimal, exact, TimeBudget())
    except (ParseError, BudgetExceededError):
        return False


def _get_sentence_prefix(text: str, box: Box) -> str:
    """Return the text between the start of the sentence and `box`."""
    return re.split(r"[.!?]\s|\n\n", text[max(0, box.start - 200) : box.start])[-1]

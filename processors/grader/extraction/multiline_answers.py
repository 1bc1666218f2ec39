"""Answers whose items are on separate lines or in separate sentences, and must be graded together."""

import re

from ..answer_order import get_requested_names
from ..lexicon import compile_phrases
from ..question import Question
from .cue_phrases import HEDGE
from .sentences import Passage
from .value_selection import select_named_values

_BULLET = r" *+(?:[-*•] +)?(?:\*\*)?"
_VALUE = r"(?:[a-z] ?= ?)?-?\d[\d./]*+|\$[^$\n]{1,40}\$"
_VALUE_LINE = re.compile(rf"\n{_BULLET}({_VALUE})[*, ]*+(?=\n|\Z)")
_LEADING_VALUE_LINES = re.compile(rf"[:* \n]*?(?:{_VALUE_LINE.pattern}){{2,}}")
_UNBULLETED_VALUE_LINES = re.compile(rf" *+(?:{_VALUE}) *+\n(?:{_VALUE})")
_OPTION_LINE = re.compile(rf"\n++{_BULLET}\(?([A-J])[).].*+")
_OPTION_LINES = re.compile(rf"^(.*):\**+ *+((?:{_OPTION_LINE.pattern}){{2,}})", re.M)
_SELECTION_WORD = compile_phrases("answers?|correct|are|is")
_EXCLUSION_WORD = compile_phrases(r"not|\w+n't|others?|rest|remaining|wrong|incorrect|false|why|each|check\w*")


def join_leading_values(text: str) -> str:
    """Join the first lines of `text` into one comma-separated list, if each contains only a value."""
    # A value on the marker's own line starts a list only if no bullets follow: bullets would itemize that value.
    if _UNBULLETED_VALUE_LINES.match(text):
        text = f"\n{text}"
    lines = _LEADING_VALUE_LINES.match(text)
    return ", ".join(_VALUE_LINE.findall(lines[0])) + text[lines.end() :] if lines else text


def join_option_lines(text: str, question: Question) -> str:
    """Replace option lines after a colon with their letters if the introduction selects them, else remove them."""

    def replace_lines(match: re.Match[str]) -> str:
        introduction, letters = match[1].replace("**", ""), _OPTION_LINE.findall(match[2])
        clause = introduction.rpartition(". ")[2]
        is_selection = _SELECTION_WORD.search(clause) and not _EXCLUSION_WORD.search(clause)
        is_restatement = len(letters) == len(question.options) and not re.search("(?i)answer|correct", clause)
        return f"{introduction}: {', '.join(letters)}." if is_selection and not is_restatement else f"{introduction}."

    return _OPTION_LINES.sub(replace_lines, text) if ":" in text and question.options else text


def extract_named_values(passage: Passage, sentences: list[str], question: Question) -> str | None:
    """Return the n values that `question` names, in its order, if each of the first n `sentences` states one."""
    name_count = len(get_requested_names(question))
    text = "; ".join(sentence.removesuffix(".") for sentence in sentences[:name_count])
    if not 1 < name_count <= len(sentences) or HEDGE.search(text) or _EXCLUSION_WORD.search(text) or "?" in text:
        return None
    mentions = passage.get_mentions(text)
    return select_named_values(mentions, question) if len(mentions) == name_count else None

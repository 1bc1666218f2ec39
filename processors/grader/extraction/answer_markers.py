"""Search for answer markers: phrases such as `The answer is`, `Answer:` or `####` that introduce a final answer."""

import re

from ..lexicon import compile_phrases
from .multiline_answers import join_leading_values
from .sentences import get_tail

PROSE_WINDOW_CHARS = 3000
_EXCERPT_CHARS = 600
_MAX_MARKERS = 8

ANSWER_MARKER = re.compile(
    r"(?=[AaCcFf]|^)"  # this lookahead rejects most offsets before any alternative is tried
    r"(?:(?i:\banswer(?: to (?:the|this|your) \w+)?(?:\*\*)?,? (?:is|(?:would|should|must|will) be)\b(?:\*\*)? ?:?"
    r"|(?:\b(?<!long )|(?<=_))(?:answer|ans)(?:\*\*|\")? ?[:=]|final_answer\(|(?:^|final )answer - "
    r"|^[#* ]*(?:final answer[* ]*$|answer[* ]*$(?=\s+.{1,80}\Z))"
    r"|\bcorrect (?:option|choice)(?: is|s are)\b)"
    r"|^####(?= ?[-$\d])(?![\d. ]+[A-Z])|^A:)",
    re.M,
)
# Hints are substrings that are faster to search for than a pattern. Every marker contains one of these hints.
# A bare "ans" would also match "means".
_MARKER_HINTS = (b"answer", b"ans:", b"ans=", b"ans :", b"ans =", b"ans*", b'ans"', b"correct ", b"####", b"a:")
_EXCERPT_MARKER_HINTS = (b"answer", b"####", b"\na:")
_CORRECTION_HINTS = (
    b"wait",
    b"actually",
    b"mistake",
    b"wrong",
    b"incorrect",
    b"correction",
    b"oops",
    b"hmm",
    b"scratch",
)
# Text after a marker that comments on the answer and does not state it, as in "The answer is consistent".
NON_ANSWER = compile_phrases(
    "not|correct|right|as follows|below|above|given|shown|unknown|unclear",
    "(?:indeed |also |therefore )?(?:consistent|reasonable|unique|verified|confirmed|valid|boxed|exact|already|in)",
)
# After a box, a marker whose sentence starts with one of these refers to another case or another notation.
_CONDITIONAL_PREFIX = compile_phrases(
    r"if|when|unless|for|with|without|otherwise|had|as|note|suppos\w+|assum\w+|round\w+|common|wrong|incorrect|\d+",
    r"check\w*|verif\w+|not|in(?! total| all| conclusion| summary| short)",
)


def find_answer_markers(text: str) -> list[re.Match[str]]:
    """Return the last `_MAX_MARKERS` answer markers in `text`."""
    return list(ANSWER_MARKER.finditer(text, _find_search_start(text)))[-_MAX_MARKERS:]


def find_superseding_answer(suffix: str) -> str | None:
    """Return the last unconditional answer marker in `suffix` (the text after a box) and what follows it, or None."""
    for marker in reversed(find_answer_markers(suffix)):
        if _CONDITIONAL_PREFIX.search(get_sentence_prefix(marker)) or "would" in marker[0]:
            continue
        if not NON_ANSWER.match(marked_text := get_text_after(marker)):
            return suffix[marker.start() :] if marker[0].startswith(("#", "A:")) else f"Answer: {marked_text}"
    return None


def get_sentence_prefix(marker: re.Match[str]) -> str:
    """Return the text between the start of the sentence and `marker`."""
    return re.split(r"[.!?]\s", marker.string[: marker.start()].rpartition("\n")[2])[-1]


def get_text_after(marker: re.Match[str]) -> str:
    """Return the text after `marker`, without leading punctuation and with a multi-line list joined."""
    text = join_leading_values(marker.string[marker.end() :])
    text = re.sub(r'^ ?"([^"\n]*)".*', r"\1", text)  # the value of a JSON field
    text = re.sub(r"^ ?- (?=\d)", "-", text)  # a minus sign, not a bullet
    return text.lstrip(" \n:").removeprefix("** ")


def truncate_prose(text: str) -> str:
    """Return the last `PROSE_WINDOW_CHARS` characters of `text`, preceded by an excerpt of the earlier text.

    The excerpt starts at the last answer marker that no correction follows. Without such a marker it is the start of
    `text`, or is omitted if `text` has a correction.
    """
    if len(text) <= PROSE_WINDOW_CHARS + _EXCERPT_CHARS:
        return text
    tail = get_tail(text, PROSE_WINDOW_CHARS)
    tail_start = len(text) - len(tail)
    lowercase_bytes = text.encode("ascii", "replace").lower()
    correction_end = 0
    for hint in _CORRECTION_HINTS:
        correction_end = max(correction_end, lowercase_bytes.rfind(hint, correction_end) + 1)
    excerpt_start = None if correction_end else 0
    hint_offset = tail_start + 3
    for _ in range(_MAX_MARKERS):
        hint_offset = max(lowercase_bytes.rfind(hint, correction_end, hint_offset) for hint in _EXCERPT_MARKER_HINTS)
        if hint_offset < 0:
            break
        line_start = max(text.rfind("\n", 0, hint_offset) + 1, hint_offset - 200)
        if ANSWER_MARKER.search(text, line_start, hint_offset + 40):
            excerpt_start = line_start
            break
    if excerpt_start is None:
        return tail
    excerpt_end = excerpt_start + _EXCERPT_CHARS
    return text[excerpt_start:] if excerpt_end >= tail_start else f"{text[excerpt_start:excerpt_end]}\n\n{tail}"


def _find_search_start(text: str) -> int:
    """Return the start of the first line with a marker hint. Substring search is much faster than the full pattern."""
    lowercase_bytes = text.encode("ascii", "replace").lower()
    first_offset = min(
        (offset for hint in _MARKER_HINTS if (offset := lowercase_bytes.find(hint)) >= 0), default=len(text)
    )
    return text.rfind("\n", 0, first_offset) + 1

r"""Parser for `\boxed{...}` answers.

`find_box_contents` is strict, because it reads labels from data sets. `find_boxes` reads model responses, so it accepts
malformed commands and limits its work.
"""

import re
from typing import NamedTuple

_MAX_BOXES = 64
_MAX_BOX_CHARS = 8000
# Group 1 is the content of a box without braces, as in `\boxed 8`.
LATEX_BOX_OPENING = re.compile(r"\\(?:boxed|fbox)(?:\s*\{| +([^\s${]+))")
_BOX_COMMAND = re.compile(r"\\(?:boxed|fbox)\b")
# `\x08oxed` is `\boxed` from a string literal in which the backslash was not escaped.
_LENIENT_BOX_OPENING = re.compile(
    r"(?:\\A?boxed|\x08oxed|\\fbox|\\framebox|\bboxed(?=\{))"
    r"(?: *(?P<brace>\{)|[(\[](?P<bracketed>[^()\]\n]{1,80})[)\]]"
    r"| *(?P<bare>-?\d[\d.,/]*(?<![.,])|(?<= )[A-Za-z](?![A-Za-z])|\\[dt]?frac(?:\d|\{\w+\}){2}))"
)
# A short pattern that is searched for first, to locate the candidates for `_LENIENT_BOX_OPENING`.
_BOX_HINT = re.compile(r"ox(?:ed| *[{(\[\\\d-]| [A-Za-z]\b)")
_FORMAT_INSTRUCTION = re.compile(r"\b(?:within|inside|in|into|use|using|used|with|the|a|format)[ :`$\\(]*$", re.I)
_PLACEHOLDER = re.compile(r"(?i)(?:\\text\{|<)?(?:your )?(?:final[ _])?answer(?: here)?[}>]?")
_BRACE = re.compile(r"\\.|[{}]", re.S)


class Box(NamedTuple):
    """A box that spans `text[start:end]`."""

    start: int
    end: int
    content: str | None  # None if the closing brace is missing


def has_box_command(text: str) -> bool:
    return _BOX_COMMAND.search(text) is not None


def find_box_contents(text: str) -> list[str]:
    """Return the content of each non-empty outermost box, or an empty list if any box is unclosed."""
    contents: list[str] = []
    offset = 0
    while opening := LATEX_BOX_OPENING.search(text, offset):
        box = Box(*opening.span(), opening[1]) if opening[1] else _parse_braced_box(opening, len(text))
        if box.content is None:
            return []
        if box.content:
            contents.append(box.content)
        offset = box.end
    return contents


def find_boxes(text: str) -> list[Box]:
    r"""Return the last `_MAX_BOXES` outermost boxes, except placeholders such as `put it within \boxed{}`."""
    boxes: list[Box] = []
    # Every opening starts within 7 characters of an "ox", which is much faster to search for than the full pattern.
    hint_offsets = [hint.start() for hint in _BOX_HINT.finditer(text, text.find("ox"))][-4 * _MAX_BOXES :]
    openings = (_LENIENT_BOX_OPENING.search(text, max(0, offset - 7), offset + 100) for offset in hint_offsets)
    for opening in list({opening.start(): opening for opening in openings if opening}.values())[-_MAX_BOXES:]:
        if boxes and opening.start() < boxes[-1].end:
            continue
        if not opening["brace"]:
            boxes.append(Box(*opening.span(), opening["bare"] or opening["bracketed"]))
        elif not _is_placeholder(box := _parse_braced_box(opening, _MAX_BOX_CHARS), text):
            boxes.append(box)
    return boxes


def find_last_box_content(text: str) -> str | None:
    boxes = find_boxes(text)
    return boxes[-1].content if boxes else None


def find_closing_brace(text: str, start: int, end: int) -> int | None:
    """Return the index of the brace that closes the group whose content begins at `start`, if it is before `end`."""
    depth = 1
    for match in _BRACE.finditer(text, start, end):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if depth == 0:
            return match.start()
    return None


def _parse_braced_box(opening: re.Match[str], max_chars: int) -> Box:
    """Parse the box whose opening brace ends `opening`. A box longer than `max_chars` counts as unclosed."""
    text, (start, content_start) = opening.string, opening.span()
    content_end = find_closing_brace(text, content_start, content_start + max_chars)
    if content_end is None:
        return Box(start, content_start, None)
    return Box(start, content_end + 1, text[content_start:content_end].strip())


def _is_placeholder(box: Box, text: str) -> bool:
    if box.content is None:
        return False
    if not box.content.strip(".…") and _FORMAT_INSTRUCTION.search(text[max(0, box.start - 20) : box.start]):
        return True
    return _PLACEHOLDER.fullmatch(box.content) is not None

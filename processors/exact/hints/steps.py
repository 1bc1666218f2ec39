"""Finds the offsets at which a worked solution can be cut into a well-formed prefix."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...text.maths_spans import find_maths_spans

_ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "St", "vs", "i.e", "e.g", "a.m", "p.m", "No", "Eq", "etc", "approx")
_PROSE_BOUNDARY = re.compile(
    "".join(rf"(?<!\b{re.escape(abbreviation)})" for abbreviation in _ABBREVIATIONS)
    + r"(?<!^\d)(?<!\.)[.!?]\)?(?=\s+[^a-z\s])|(?<=\S)(?=[ \t]*\n\s*[^a-z\s])",
    re.MULTILINE,
)
_CLAUSE_BOUNDARY = re.compile(r"(?=[,;]\s+(?:and )?(?:so|which|thus|hence|therefore|giving|meaning|or)\b(?! that))")
_CLAUSE_CONTINUATION = re.compile(r"\s+(?:and )?(?:so|which|thus|hence|therefore|giving|meaning|or)\b(?! that)")
_TRAILING_PUNCTUATION = re.compile(r"([.,;])\s*(?:\\\\\s*)?(?:\$\$?|\\\]|\\\)|\\end\{[a-z*]+\})\Z")
_OPENING_DELIMITER = re.compile(r"\$\$?|\\[\[(]|\\begin\{[a-z*]+\}")
_ALIGNMENT = re.compile(r"\\begin\{((?:align|eqnarray|gather)\*?)\}")
_ROW_TOKEN = re.compile(r"\\begin\b|\\end\b|\\\\|\\[{}]|[{}]")
_ROW_CONTINUATION = re.compile(r"\\\\(?:[\s&]|\\q?quad)*(?:[-+]|\\times|\\cdot|\\end\b)")
_SENTENCE_START = re.compile(r"\s*[A-Z]")
_INCOMPLETE_END = re.compile(r"(?:[:,;=]|\b(?:is|are|have|get|that|as|to|by|of|and|gives|then|thus|hence|so))\Z", re.I)


class Cut(NamedTuple):
    """The prefix `solution[:offset] + suffix`."""

    offset: int
    suffix: str = ""  # closes a sentence or a LaTeX environment that is open at `offset`
    reopening: str = ""  # the opening delimiter of that environment, for the text after `offset`


def find_cuts(solution: str) -> list[Cut]:
    """Return, in order, the cuts after a sentence, a line, an independent clause or a row of aligned equations."""
    cuts: list[Cut] = []
    masked_parts: list[str] = []
    previous_end = 0
    for start, end in find_maths_spans(solution):
        masked_parts += solution[previous_end:start], "$" * (end - start)
        previous_end = end
        cuts += _find_row_cuts(solution, start, end)
        cuts += _find_cut_after_maths(solution, start, end)
    prose = "".join(masked_parts) + solution[previous_end:]
    for boundary in _PROSE_BOUNDARY.finditer(prose):
        end = boundary.end()
        # A line break beside maths is often only layout, and `_find_cut_after_maths` covers the other cases.
        is_layout = not boundary[0] and (prose[end - 1] == "$" or prose[end : end + 20].lstrip().startswith("$$$"))
        if not is_layout and not _INCOMPLETE_END.search(prose, max(0, end - 10), end):
            cuts.append(Cut(end))
    cuts += (Cut(boundary.start(), ".") for boundary in _CLAUSE_BOUNDARY.finditer(prose))
    return sorted({cut.offset: cut for cut in cuts}.values())


def _find_cut_after_maths(solution: str, start: int, end: int) -> Iterator[Cut]:
    """Yield the cut after the span from `start` to `end`, if a sentence or a clause ends inside its delimiters."""
    span = solution[start:end]
    punctuation = _TRAILING_PUNCTUATION.search(span)
    if punctuation is None:
        is_display = span.startswith(("$$", "\\[", "\\begin"))
        if (is_display or solution.startswith("\n", end)) and _SENTENCE_START.match(solution, end):
            yield Cut(end)
    elif punctuation[1] == ".":
        yield Cut(end)
    elif _CLAUSE_CONTINUATION.match(f" {solution[end : end + 40]}"):
        opening = _OPENING_DELIMITER.match(span)
        yield Cut(start + punctuation.start(), "." + punctuation[0][1:], opening[0] if opening else "")


def _find_row_cuts(solution: str, start: int, end: int) -> Iterator[Cut]:
    """Yield a cut after each complete row but the last, if the span from `start` to `end` is an alignment."""
    if not (alignment := _ALIGNMENT.match(solution, start)):
        return
    depth = 0
    for token in _ROW_TOKEN.finditer(solution, alignment.end(), end):
        depth += (token[0] in ("\\begin", "{")) - (token[0] in ("\\end", "}"))
        if token[0] == "\\\\" and depth == 0 and not _ROW_CONTINUATION.match(solution, token.start()):
            rows = solution[start : token.start()].rstrip(" \n,")
            if ("=" in rows or "\\equiv" in rows) and not rows.endswith(("arrow", "\\implies", "=", "+", "-")):
                yield Cut(start + len(rows), f"\n\\end{{{alignment[1]}}}", alignment[0])

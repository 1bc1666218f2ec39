"""Locates the LaTeX maths and the Asymptote diagrams in a text in which `$` can also be a currency sign."""

import re
from collections.abc import Iterator

_OPENING = re.compile(r"\\\\|\\\$|\$\$|\$|\\\[|\\\(|\\begin\{([A-Za-z*]+)\}|\[asy\]")
_CLOSINGS = {"$$": "$$", "\\[": "\\]", "\\(": "\\)", "[asy]": "[/asy]"}
_UNESCAPED_DOLLAR = re.compile(r"(?<!\\)\$")
_PROSE = re.compile(r"\b[A-Za-z]{2,},? [A-Za-z]{2,}\b|\n\n")
_MAX_INLINE_CHARS = 2000


def find_maths_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each outermost span, with its delimiters. An unclosed span ends with `text`."""
    offset = 0
    while opening := _OPENING.search(text, offset):
        offset = opening.end()
        if opening[0] == "$":
            closing = _UNESCAPED_DOLLAR.search(text, offset, offset + _MAX_INLINE_CHARS)
            if closing is None or _is_currency_sign(text, opening.start(), closing.start()):
                continue
            offset = closing.end()
        elif delimiter := (f"\\end{{{opening[1]}}}" if opening[1] else _CLOSINGS.get(opening[0])):
            closing_index = text.find(delimiter, offset)
            offset = len(text) if closing_index < 0 else closing_index + len(delimiter)
        else:
            continue
        yield opening.start(), offset


def _is_currency_sign(text: str, index: int, next_index: int) -> bool:
    """Return whether the `$` at `index` is a currency sign, given the next `$` at `next_index`."""
    content = text[index + 1 : next_index]
    if "\\" in content:
        return False
    precedes_amount = re.match(r"\.?\d", text[next_index + 1 : next_index + 3]) is not None
    return precedes_amount or text[index - 1 : index].isdigit() or _PROSE.search(content) is not None

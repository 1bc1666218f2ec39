"""Conversion of a search phrase to a regular expression that matches both its LaTeX source and its displayed form."""

import re
import unicodedata
from functools import cache

from latex2mathml.symbols_parser import SYMBOLS

from ...schemas.text import sanitize_text

# What may separate two tokens in the source: whitespace, delimiters, grouping, scripts and commands. The bare
# backslash is for a command that is displayed as its name, such as \sin.
_SEPARATOR_PATTERN = r"(?:[\s${}^_&~]|\\[a-zA-Z]+|\\[()\[\],;:!]|\\)*"
_TOKEN_PATTERN = re.compile(r"[a-zA-Z]+|[0-9]+|[^\s\u2061-\u2064]")  # the range has MathML's invisible operators
_MATH_LETTER_PATTERN = re.compile("[\U0001d400-\U0001d7ff\u210e]")  # italic letters, as copied from a formula
_SOURCE_PATTERNS = {
    "/": (r"\}\s*\{",),  # between the arguments of \frac
    "−": ("-",),
    "-": ("−",),
    "≠": (r"\\not\s*=",),
    "·": (r"\\cdot",),
    "…": (r"\\[lc]?dots",),
    "°": (r"\\circ",),
}


def build_search_pattern(phrase: str) -> str:
    """Return a case-insensitive pattern for `phrase`, or "" if it is blank. Python and Rust both accept the syntax."""
    phrase = _MATH_LETTER_PATTERN.sub(lambda match: unicodedata.normalize("NFKC", match[0]), sanitize_text(phrase))
    tokens = _TOKEN_PATTERN.findall(phrase)
    # The last token also has a separator: DataFusion rewrites a plain literal to LIKE without escaping a backslash.
    return "(?i)" + "".join(_build_token_pattern(token) + _SEPARATOR_PATTERN for token in tokens) if tokens else ""


def _build_token_pattern(token: str) -> str:
    sources = {token, unicodedata.normalize("NFKC", token), *_get_commands_by_symbol().get(token, ())}
    return f"(?:{'|'.join([*map(re.escape, sorted(sources)), *_SOURCE_PATTERNS.get(token, ())])})"


@cache
def _get_commands_by_symbol() -> dict[str, list[str]]:
    commands_by_symbol: dict[str, list[str]] = {}
    for command, code_point in SYMBOLS.items():
        if not (symbol := chr(int(code_point, 16))).isascii():
            commands_by_symbol.setdefault(symbol, []).append(command)
    return commands_by_symbol

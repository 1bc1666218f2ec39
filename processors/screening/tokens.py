"""Split a statement into words, numbers and symbols, discarding typography."""

import re
import unicodedata
from functools import lru_cache

# Increment this whenever any statement gets other tokens or normal forms: it invalidates cached fingerprints.
NORMAL_FORM_VERSION = 2

_SYMBOLS = str.maketrans(
    {"−": "-", "–": "-", "‐": "-", "—": " ", "×": "*", "·": "*", "⋅": "*", "÷": "/", "⁄": "/", "’": "'", "‘": "'"}
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff", "")
)
_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]+")
_VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
_LATEX_SPACING = re.compile(
    r"\\(?:\\|[,;:! ()\[\]]|(?:q?quad|left|right|bigg?[lr]?|displaystyle|limits|[lc]?dots[bc]?)(?![a-z]))",
    re.IGNORECASE,
)
_LATEX_THOUSANDS = re.compile(r"(?<=\d)(?:\{,\}|,\\!|\\,)(?=\d{3}(?!\d))")
_LATEX_FONT = re.compile(r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm|it)|emph|mbox|operatorname)\s*\{([^{}]*)\}", re.I)
_SHORT_FRACTION = re.compile(r"(\\[dt]?frac)\s*(\d)\s*(\d)", re.IGNORECASE)
_TIMES = re.compile(r"\\times", re.IGNORECASE)
_EMPTY_GROUP = re.compile(r"(?:[_^] ?)?\{[\s~]*\}")
_REDUNDANT_BRACES = re.compile(r"\{\s*([\d.]+|[a-zA-Z]|\\[a-zA-Z]+)\s*\}")
# The commas of f(x, y) and (1, -2) are maths, not punctuation.
_MATHS_COMMA = re.compile(r",(?<![a-zA-Z]{2},)(?=\s*(?:-|[a-zA-Z](?![a-zA-Z]| [a-zA-Z])))")
MATHS_COMMA_TOKEN = "¦"

_TOKEN = re.compile(
    r"""
      [\u3040-\u30ff\u3400-\u9fff]                          # scripts without spaces: a character is a word
    | [^\W\d_\u3040-\u30ff\u3400-\u9fff]+
    | (?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)? | (?<!\w)\.\d+
    | (?<![^\W\d_]{2})- | -(?![^\W\d_]{3})                  # a minus, unless it joins two words
    | (?<![^\W\d_]{2})!                                     # a factorial, unless it ends a word
    | (?<![^\W\d_]{2})(?<=[\w)'])'(?![^\W\d_])              # a prime
    | (?<=\d):(?=\d)
    | [^\w\s.,;:?!'"`$\\~“”„«»…。、¿-] | _
    """,
    re.VERBOSE,
)
_CANONICAL_TOKENS = {
    "dfrac": "frac",
    "tfrac": "frac",
    "dbinom": "binom",
    "tbinom": "binom",
    "cdot": "*",
    "div": "/",
    "le": "≤",
    "leq": "≤",
    "leqslant": "≤",
    "ge": "≥",
    "geq": "≥",
    "geqslant": "≥",
    "ne": "≠",
    "neq": "≠",
    "pi": "π",
}


def tokenize_statement(statement: str) -> list[str]:
    """Return the tokens of `statement`. Case is preserved, since it distinguishes names from other words."""
    text = statement if statement.isascii() else _normalize_unicode(statement)
    if "\\" in text:
        text = _LATEX_SPACING.sub(" ", _LATEX_THOUSANDS.sub("", text))
        text = _TIMES.sub("*", _SHORT_FRACTION.sub(r"\1 \2 \3", _LATEX_FONT.sub(r" \1 ", text)))
    if "{" in text:
        text = _REDUNDANT_BRACES.sub(r" \1 ", _EMPTY_GROUP.sub("", text))
    tokens: list[str] = []
    for chunk in _MATHS_COMMA.sub(MATHS_COMMA_TOKEN, text).split():
        tokens += _tokenize_chunk(chunk)
    return tokens


def is_number(token: str) -> bool:
    return token[-1].isdecimal()


def _normalize_unicode(text: str) -> str:
    """Apply NFKC after marking superscripts and fractions, which it would corrupt: 2³ to 23, and 1½ to 11/2."""
    text = _VULGAR_FRACTION.sub(r" \g<0>", _SUPERSCRIPT.sub(r"^{\g<0>}", text))
    return unicodedata.normalize("NFKC", text).translate(_SYMBOLS)


@lru_cache(maxsize=1 << 16)
def _tokenize_chunk(chunk: str) -> tuple[str, ...]:
    return tuple(_CANONICAL_TOKENS.get(token.lower()) or token.replace(",", "") for token in _TOKEN.findall(chunk))

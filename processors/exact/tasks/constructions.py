"""Parsing of an answer that is a construction. It never evaluates the text as code."""

import re

from .protocol import UnparsableAnswerError

_MAX_ANSWER_CHARS = 20_000
_MAX_EXPONENT = 1000

_LAYOUT = re.compile(r"\\(?:begin|end)\{\w+\*?\}(?:\{[lcr| ]+\})?|\\(?:left|right|hline|text\w*|math\w+|[bB]igg?[lr]?)")
_DIGIT_SEPARATOR = re.compile(r"(?<=\d)(?:\{,\}|,\\!|\\,)(?=\d{3}(?!\d))")
_LABEL = re.compile(r"(?<![A-Za-z\\])[A-Za-z]+[\s_{}]*+\d*+[\s{}]*+(?:(?<=[_{])[a-z]\}?\s*)?[=:]|\([^()]*+\)\s*=")
_SEPARATOR = re.compile(r"\\(?:to|rightarrow|q?quad|[lr]angle|[lr]brace|[\\,;:! {}])|->|→|\band\b|[,;&$|~()\[\]]|\.$")
_HYPHEN = re.compile(r"(?<=\d)-(?=\d)")
_ITEM = re.compile(r"(-?)(\d{1,1000})(?:\^\s*\{?(\d{1,4})\}?)?(?!\d)")
_UNSUPPORTED_NOTATION = re.compile(r"\\[a-zA-Z]+|[-+*/^=!×·…]")
_DECIMAL_POINT = re.compile(r"\.[\d.]")


def parse_integers(answer: str) -> list[int]:
    r"""Return the integers of a list, tuple, set, path or matrix, in reading order.

    Brackets, words and labels such as `x_1 =` are ignored. Raise `UnparsableAnswerError` for notation such as
    `\frac` or `\dots`, whose meaning would be lost.
    """
    if len(answer) > _MAX_ANSWER_CHARS:
        raise UnparsableAnswerError(f"the answer has over {_MAX_ANSWER_CHARS:,} characters")
    text = _DIGIT_SEPARATOR.sub("", answer.strip().replace("−", "-"))
    for pattern in (_LAYOUT, _LABEL, _SEPARATOR, _HYPHEN):
        text = pattern.sub(" ; ", text)
    if notation := _DECIMAL_POINT.search(text) or _UNSUPPORTED_NOTATION.search(_ITEM.sub(" ", text)):
        raise UnparsableAnswerError(f"the answer contains {notation[0]!r}, and is not a list of integers")
    return [_evaluate_item(*item) for item in _ITEM.findall(text)]


def _evaluate_item(sign: str, digits: str, exponent: str) -> int:
    power = int(exponent or 1)
    if power * len(digits) > _MAX_EXPONENT:
        raise UnparsableAnswerError(f"the answer contains a power with the exponent {power}, which is too large")
    return int(digits) ** power * (-1 if sign == "-" else 1)

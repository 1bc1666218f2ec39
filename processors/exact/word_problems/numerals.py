"""Finds and replaces the numbers in a text, in digits or in words."""

import re
from collections.abc import Callable
from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

from ...text.number_words import SMALL_NUMBERS, SPELLINGS, TENS
from .arithmetic import Number, format_number, normalize_number

_VALUE_BY_WORD = {word: value for value, word in SPELLINGS.items()}
_DENOMINATORS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_MULTIPLES = {"twice": 2, "double": 2, "thrice": 3, "triple": 3, "quadruple": 4, "dozen": 12}

DIGITS_PATTERN = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"
_UNIT_WORD = "|".join(SPELLINGS[value] for value in range(1, 10))
_WORD = rf"(?:{'|'.join(TENS)})(?:-(?:{_UNIT_WORD}))?|{'|'.join(SMALL_NUMBERS)}"
_NUMERAL = re.compile(
    r"(?=[\d.]|\b[adefhnoqstz])"  # rejects most positions by their first character, which halves the search time
    rf"(?:(?P<numerator>\d+)/(?P<denominator>[1-9]\d*)(?![\d.]\d)"
    rf"|(?P<digits>(?<![a-z])\.\d+|(?!\.)(?:{DIGITS_PATTERN}))(?P<percent> ?%| percent)?"
    rf"|\b(?:(?:(?P<numerator_word>{_WORD}|an?)[ -](?P<denominator_word>{'|'.join(_DENOMINATORS)})s?|half)"
    rf"|(?P<word>{_WORD})(?P<word_percent> percent)?|(?P<multiple>{'|'.join(_MULTIPLES)})[sd]?)\b)",
    re.IGNORECASE | re.ASCII,
)
_DIGITS = re.compile(DIGITS_PATTERN, re.ASCII)


class NumeralKind(Enum):
    PLAIN = auto()
    PERCENT = auto()
    FRACTION = auto()
    MULTIPLE = auto()


class Numeral(NamedTuple):
    """A number in a text. `operand_values` are the operands that may represent it, such as 0.8 for "20%"."""

    start: int
    end: int
    value: Number
    kind: NumeralKind
    operand_values: tuple[Number, ...]


def parse_digits(digits: str) -> Number:
    return normalize_number(digits.replace(",", ""))


def find_numerals(text: str) -> list[Numeral]:
    return [_parse_numeral(match) for match in _NUMERAL.finditer(text)]


def _parse_numeral(match: re.Match[str]) -> Numeral:
    if match["multiple"]:
        value = _MULTIPLES[match["multiple"].lower()]
        return Numeral(*match.span(), value, NumeralKind.MULTIPLE, (value,))
    if text := match["digits"] or match["word"]:
        value = parse_digits(text) if match["digits"] else _VALUE_BY_WORD[text.lower()]
        if match["percent"] or match["word_percent"]:
            fraction = normalize_number(Fraction(value, 100))
            operand_values = (value, fraction, 1 + fraction, 1 - fraction, 100 - value)
            return Numeral(*match.span(), value, NumeralKind.PERCENT, operand_values)
        return Numeral(*match.span(), value, NumeralKind.PLAIN, (value,))
    if match["numerator"]:
        numerator, denominator = int(match["numerator"]), int(match["denominator"])
    else:
        numerator = _VALUE_BY_WORD.get((match["numerator_word"] or "").lower(), 1)
        denominator = _DENOMINATORS[(match["denominator_word"] or "half").lower()]
    fraction = normalize_number(Fraction(numerator, denominator))
    return Numeral(*match.span(), fraction, NumeralKind.FRACTION, (fraction, numerator, denominator))


def format_numeral(value: Number, example: str) -> str:
    """Format `value` like the numeral `example`: in words or digits, with the same commas and decimal places."""
    if example[0].isalpha():
        word = SPELLINGS.get(value) or format_number(value)  # pyright: ignore[reportArgumentType]
        return word.capitalize() if example[0].isupper() else word
    return format_number(value, len(example.partition(".")[2]), use_commas="," in example)


def replace_numbers(text: str, get_replacement: Callable[[Number], Number]) -> str:
    """Apply `get_replacement` to each number that `text` writes in digits."""

    def replace_match(match: re.Match[str]) -> str:
        old_value = parse_digits(match[0])
        new_value = get_replacement(old_value)
        return match[0] if new_value == old_value else format_numeral(new_value, match[0])

    return _DIGITS.sub(replace_match, text)

"""Parser for a normalized answer that is a single value: a quantity, a time, a numeral in some base, or words."""

import re
from fractions import Fraction

from msgspec.structs import replace

from ...text.number_words import ORDINALS
from .answer_types import Answer, AnswerList, Bracketed, ClockTime, Quantity, RadixNumeral, Unparsed, Words
from .expression import INFINITY, build_product, negate_expression
from .expression_parser import ParseError, parse_expression
from .normalization import TRIGONOMETRIC_FUNCTIONS, compact_notation
from .units import DEGREE, MULTIPLIERS, UNITS, are_convertible, are_descriptive, parse_leading_unit, split_unit_words

_MONTH = re.compile("january|february|march|april|may|june|july|august|september|october|november|december")
_REALS = Bracketed("()", (Quantity(negate_expression(INFINITY)), Quantity(INFINITY)))
_FIXED_PHRASES: list[tuple[re.Pattern[str], Answer]] = [
    (
        re.compile(r"∅|none|(?:the)?empty(?:set)?|(?:there(?:is|are))?no(?:real)?(?:solution|root)s?"),
        AnswerList((), "set"),
    ),
    (re.compile(r"ℝ|(?:all|any|every)real(?:number|value)?s?"), _REALS),
    (re.compile(r"infinite(?:lymany(?:solutions)?)?"), Quantity(INFINITY)),
    (re.compile(r"dne|doesnotexist|undefined"), Words(("undefined",))),
    (re.compile(r"true"), Words(("yes",))),
    (re.compile(r"false"), Words(("no",))),
    (re.compile(r"(?:12)?noon|midday"), ClockTime((12, 0, 0), "pm")),
    (re.compile(r"(?:12)?midnight"), ClockTime((12, 0, 0), "am")),
    (re.compile(r"(?:a|1)?half"), Quantity(Fraction(1, 2))),
]
_CLOCK_TIME = re.compile(r"(\d{1,2})(?::([0-5]\d)(?::([0-5]\d))?)?(?:([ap]m)|(o'clock))?", re.I | re.A)
_RADIX_NUMERAL = re.compile(
    r"\{?\(?(-?[\dA-F]+(?:\.[\dA-F]+)?)\)?(?:_\{?\(?|\(?(?:in)?base)(-?\d{1,2})\)?\}?\}?|0([bxo])([\da-fA-F]+)", re.A
)
_PREFIXED_BASES = {"b": 2, "o": 8, "x": 16}
_CURRENCY = re.compile(r"(-?) ?(?:§?US ?)?([¤€£¥₹]) ?")
# The suffix of a quantity is the unit and the words after its value.
_SUFFIX_START = re.compile(
    r"[(/]? ?§(?:[a-zA-Z]{2}|[a-zA-Z]-§|[mghslLNJWVK]\b)"
    r"|[%°¢¤€](?= ?(?:$|\(?§|[CF]$|/))|\( ?[mghs%](?:\^\{?\d\}?)? ?\)$"
)
_VALID_SUFFIX = re.compile(r"(?:[^\W\d]|[ §%°¢¤€/.'*(){}-]|\^\{?-?\d)*|\([^()=]*\)")
_LETTER_UNIT = re.compile(r"(.*[\d}π]) ?(([mghslLNJWVK])(?:\^\{?[23]\}?)?(?: ?/ ?§?(?:s|h|hr|min)(?:\^\{?2\}?)?)?)")
_TWO_UNITS = re.compile(r"(\d+) ?§(\w+) (?:§and )?(\d+) ?§(\w+)", re.A)
_DEGREES_AND_MINUTES = re.compile(r"(\d+) ?° ?(\d+) ?'", re.A)
_DECIMAL = re.compile(r"-?\d*\.(\d+)")
_NO_MATHS = re.compile(r"[^\d\\=<>≤≥≠∈+*/^_√π∞|(){}]*")
_PROSE = re.compile(r"[\w§ .'\"():!?-]*")


def parse_scalar(text: str) -> Answer:
    """Parse `text` as a single value. Return `Unparsed` if it is not one."""
    compact_text = compact_notation(text)
    for phrase, answer in _FIXED_PHRASES:
        if phrase.fullmatch(compact_text.lower()):
            return answer
    if (time := _CLOCK_TIME.fullmatch(compact_text)) and any(time.groups()[1:]) and int(time[1]) <= 24:
        return ClockTime(tuple(int(field or 0) for field in time.groups()[:3]), time[4] and time[4].lower())
    if (numeral := _RADIX_NUMERAL.fullmatch(compact_text)) and re.search(r"\d", numeral[1] or numeral[4]):
        base = _PREFIXED_BASES.get(numeral[3]) or int(numeral[2])
        return RadixNumeral((numeral[1] or numeral[4]).upper(), base)
    try:
        return parse_quantity(text)
    except ParseError:
        if ("§" in text and _PROSE.fullmatch(text)) or _NO_MATHS.fullmatch(text):
            return _parse_words(text)
        return Unparsed(compact_text)


def parse_compound_quantity(text: str) -> Quantity | None:
    """Parse `2 hours and 30 minutes` as minutes, or `30° 15'` as degrees. Return None for any other form."""
    if angle := _DEGREES_AND_MINUTES.fullmatch(text):
        return Quantity(int(angle[1]) + Fraction(int(angle[2]), 60), DEGREE)
    if not (match := _TWO_UNITS.fullmatch(text)):
        return None
    large_unit, small_unit = UNITS.get(match[2]), UNITS.get(match[4])
    if large_unit and small_unit and are_convertible(large_unit, small_unit) and large_unit.size > small_unit.size:
        return Quantity(int(match[1]) * large_unit.size / small_unit.size + int(match[3]), small_unit, is_compound=True)
    return None


def parse_quantity(text: str) -> Quantity:
    """Parse a value with an optional currency sign, multiplier, unit and trailing words, or raise `ParseError`."""
    currency = _CURRENCY.match(text)
    if currency:
        text = currency[1] + text[currency.end() :]
    value_text, suffix = _split_suffix(text)
    words = split_unit_words(suffix)
    multiplier = 1
    while words and words[0].removesuffix("s") in MULTIPLIERS:
        multiplier *= MULTIPLIERS[words.pop(0).removesuffix("s")]
    unit, words = parse_leading_unit(words)
    if not _VALID_SUFFIX.fullmatch(suffix) or not are_descriptive(words) or any(map(_MONTH.fullmatch, words[:1])):
        raise ParseError
    decimal = _DECIMAL.fullmatch(value_text)
    unit = unit or (UNITS.get(currency[2]) if currency else None)
    decimal_places = len(decimal[1]) if decimal else None
    quantity = Quantity(parse_expression(value_text), unit, multiplier, decimal_places, tuple(words))
    if re.fullmatch(" ?§[a-z]{2,4}", suffix) and not currency:
        return replace(quantity, product_interpretation=build_product(quantity.value, *suffix.strip(" §")))
    if not suffix and (match := _LETTER_UNIT.fullmatch(value_text)):
        try:
            return replace(quantity, unit_interpretation=(match[3], parse_quantity(f"{match[1]} §{match[2]}")))
        except ParseError:
            pass
    return quantity


def _split_suffix(text: str) -> tuple[str, str]:
    """Split `text` into the value and the unit or words after it."""
    suffix = _SUFFIX_START.search(text)
    if suffix is None:
        return text, ""
    value_text = text[: suffix.start()].strip()
    # In `sin 30°` and `90° - 30°` the degree sign applies to the last number only.
    if suffix[0] in "°%" and (
        suffix[0] in value_text or any("\\" + name in value_text for name in TRIGONOMETRIC_FUNCTIONS)
    ):
        return text, ""
    if value_text in ("a", "A", "I"):
        raise ParseError  # an English word that starts a phrase, not a variable
    if suffix[0].endswith(")") and not value_text[-1:].isdigit():
        return text, ""
    return value_text, text[suffix.start() :]


def _parse_words(text: str) -> Answer:
    words = re.findall(r"-?\d+(?:\.\d+)?|[^\W\d]+", text.replace("§", "").replace("'s", "").lower())
    if not words:
        return Unparsed(compact_notation(text))
    if len(words) > 1 and words[0] in ("the", "a", "an"):
        del words[0]
    if len(words) == 1 and words[0] in ORDINALS:
        return Quantity(Fraction(ORDINALS[words[0]]))
    if any(map(_MONTH.fullmatch, words)):  # the day and the month of a date may be in either order
        words = sorted(word for word in words if word != "of")
    return Words(tuple(words))

"""Units of measure, and parsing of the words that follow a number."""

import re
from fractions import Fraction
from typing import NamedTuple

from ...text.number_words import SCALES


class Unit(NamedTuple):
    """A unit of measure, optionally raised to a power and divided by another unit."""

    dimension: str
    size: Fraction  # in the base unit of the dimension
    power: int = 1
    denominator: "Unit | None" = None

    @property
    def conversion_factor(self) -> Fraction:
        return self.size**self.power / (self.denominator.conversion_factor if self.denominator else 1)


# For each dimension, the space-separated names of each unit and its size.
_UNIT_SIZES_BY_DIMENSION = {
    "length": {
        "nm nanometer nanometre": "1e-9",
        "mm millimeter millimetre": "0.001",
        "cm centimeter centimetre": "0.01",
        "dm decimeter decimetre": "0.1",
        "m meter metre": "1",
        "km kilometer kilometre": "1000",
        "in inch inches": "0.0254",
        "ft foot feet": "0.3048",
        "yd yard": "0.9144",
        "mi mile": "1609.344",
    },
    "mass": {
        "mg milligram": "0.001",
        "g gm gram": "1",
        "kg kilo kilogram": "1000",
        "tonne": "1e6",
        "ton": "907184.74",
        "oz ounce": "28.349523125",
        "lb pound": "453.59237",
    },
    "time": {
        "ms millisecond": "0.001",
        "s sec second": "1",
        "min minute": "60",
        "h hr hour": "3600",
        "day": "86400",
        "week": "604800",
    },
    "calendar": {"month": "1", "yr year": "12", "decade": "120", "century centuries": "1200"},
    "volume": {
        "ml milliliter millilitre": "0.001",
        "l liter litre": "1",
        "tsp teaspoon": "0.00492892159375",
        "tbsp tablespoon": "0.01478676478125",
        "cup": "0.2365882365",
        "pint": "0.473176473",
        "qt quart": "0.946352946",
        "gal gallon": "3.785411784",
    },
    "land": {"acre": "4046.8564224", "hectare": "10000"},
    "dollars": {"¢ cent": "0.01", "¤ usd dollar": "1"},
    "euros": {"€ euro": "1"},
    "degrees": {"° deg degree": "1"},
    "radians": {"rad radian": "1"},
    "celsius": {"celsius centigrade": "1"},
    "fahrenheit": {"fahrenheit": "1"},
    "percent": {"% percent percentage pct": "1"},
    "energy": {"j joule": "1", "kj kilojoule": "1000"},
    "force": {"n newton": "1", "kn kilonewton": "1000"},
    "power": {"w watt": "1", "kw kilowatt": "1000"},
    "voltage": {"v volt": "1"},
    "temperature": {"k kelvin": "1"},
    "data": {"kb kilobyte": "1", "mb megabyte": "1000", "gb gigabyte": "1e6"},
}
UNITS = {
    name: Unit(dimension, Fraction(size))
    for dimension, sizes in _UNIT_SIZES_BY_DIMENSION.items()
    for names, size in sizes.items()
    for name in names.split()
}
UNITS |= {name + "s": unit for name, unit in UNITS.items() if len(name) > 2 or name in ("lb", "hr", "yd", "kg", "yr")}
UNITS |= {"mph": UNITS["mi"]._replace(denominator=UNITS["h"]), "kph": UNITS["km"]._replace(denominator=UNITS["h"])}
DEGREE, RADIAN, PERCENT = UNITS["°"], UNITS["rad"], UNITS["%"]
MULTIPLIERS = SCALES | {"dozen": 12, "lakh": 10**5, "crore": 10**7, "bn": 10**9}

# Words that turn the preceding number into a different number, a bound or a guess.
_VALUE_MODIFIER = re.compile(
    r"\b(?:or|not|no|never|maybe|perhaps|possibly|probably|wrong|incorrect|false|if|unless|except|otherwise|is|"
    r"plus|minus|divided|multiplied|factorial|root|squared|cubed|doubled|tripled|halved|mod|modulo|pi|"
    r"half|thirds|(?:four|fif|six|seven|eigh|nin|ten|hundred|thousand)ths|tens|repeating|recurring|"
    r"least|most|below|negative|(?:than|times|of|by|power) [b-z]|[ap]m)\b"
)
_POWERS = {"square": 2, "sq": 2, "squared": 2, "^2": 2, "cubic": 3, "cu": 3, "cubed": 3, "^3": 3}
_UNIT_WORD = re.compile(r"\^-?\d|[^\W\d]+|[/%°¤¢€]")
_TEMPERATURES = {"c": "celsius", "f": "fahrenheit"}


def split_unit_words(text: str) -> list[str]:
    """Split `text` into the lower-case words and symbols that `parse_leading_unit` takes."""
    text = " ".join(_UNIT_WORD.findall(text.lower().replace("{", "").replace("}", "")))
    text = re.sub(r"\b(\w+) \^-([12])", lambda match: f"/ {match[1]} ^{match[2]}", text)
    text = re.sub(r"(?:°|degrees?) (c|f)(?:elsius|ahrenheit)?\b", lambda match: _TEMPERATURES[match[1]], text)
    return text.replace("per cent", "percent").split()


def parse_leading_unit(words: list[str]) -> tuple[Unit | None, list[str]]:
    """Return the unit at the start of `words`, as in `square feet per day of work`, and the remaining words."""
    power, remaining_words = 1, words[1:] if words[:1] in (["more"], ["fewer"], ["total"], ["extra"]) else words
    if remaining_words and remaining_words[0] in _POWERS and remaining_words[1:]:
        power, remaining_words = _POWERS[remaining_words[0]], remaining_words[1:]
    if not remaining_words or not (remaining_words[0] in UNITS or remaining_words[0] in ("unit", "units")):
        return None, words
    if remaining_words[0] == "in" and _is_preposition(remaining_words):
        return None, words
    unit, remaining_words = UNITS.get(remaining_words[0]), remaining_words[1:]
    if remaining_words and remaining_words[0] in _POWERS:
        power, remaining_words = _POWERS[remaining_words[0]], remaining_words[1:]
    denominator = None
    if remaining_words and remaining_words[0] in ("/", "per", "a", "an", "each"):
        denominator, remaining_words = parse_leading_unit(remaining_words[1:])
    return unit and unit._replace(power=power, denominator=unit.denominator or denominator), remaining_words


def _is_preposition(words: list[str]) -> bool:
    """Return whether the leading `in` of `words` is the preposition and not the abbreviation of inches."""
    return len(words) > 1 and words[1] not in (*_POWERS, "/", "per")


def are_descriptive(words: list[str]) -> bool:
    """Return whether `words` leave the value of a preceding number unchanged: `red apples`, but not `or more`."""
    return not _VALUE_MODIFIER.search(" ".join(words)) and not any(word.startswith("^") for word in words)


def are_compatible(left: Unit, right: Unit) -> bool:
    """Return whether the units are equal or one is more specific, as `dollars per hour` is than `dollars`."""
    if left.denominator and right.denominator and left.denominator != right.denominator:
        return False
    dimensions = {left.dimension, right.dimension}
    return left[:3] == right[:3] or dimensions in ({"degrees", "celsius"}, {"degrees", "fahrenheit"})


def are_convertible(left: Unit | None, right: Unit | None) -> bool:
    """Return whether the units differ at most in size, or are both None."""
    if left is None or right is None:
        return left is right
    has_same_dimension = (left.dimension, left.power) == (right.dimension, right.power)
    return has_same_dimension and are_convertible(left.denominator, right.denominator)

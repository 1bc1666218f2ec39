"""The types of a parsed answer."""

from typing import Literal

from msgspec import Struct

from .expression import Expression
from .units import Unit


class Quantity(Struct, frozen=True):
    """An expression with an optional unit."""

    value: Expression
    unit: Unit | None = None
    multiplier: int = 1  # 1,000,000 in `6 million`
    decimal_places: int | None = None  # None unless the value is written as a decimal
    trailing_words: tuple[str, ...] = ()  # the words after the value and its unit
    is_compound: bool = False  # written in two units, as in `2 hours 30 minutes`; `unit` is the smaller one
    unit_interpretation: "tuple[str, Quantity] | None" = None  # the letter of `7 m`, and the quantity if it is a unit
    product_interpretation: Expression | None = None  # the value of `4mg` if its letters are variables


class Words(Struct, frozen=True):
    """An answer in natural language, as lower-case words."""

    words: tuple[str, ...]


class ClockTime(Struct, frozen=True):
    """A time of day such as `2:30`. It is compared as a ratio if the question asks for one."""

    fields: tuple[int, ...]  # hours, minutes and seconds
    meridiem: str | None  # "am" or "pm"


class Ratio(Struct, frozen=True):
    terms: tuple[Expression, ...]


class RadixNumeral(Struct, frozen=True):
    """A number with an explicit base, such as `231_7` or `0x2F`."""

    digits: str
    base: int


class Bracketed(Struct, frozen=True):
    """A tuple, a vector or an interval: `(2, 5)` can be any of them."""

    brackets: str  # the opening and the closing character
    items: "tuple[Answer, ...]"


class AnswerList(Struct, frozen=True):
    """Several answers that are separated by commas, "and" or "or", or enclosed in set braces."""

    items: "tuple[Answer, ...]"
    kind: Literal["comma", "and", "or", "set"] = "comma"


class Matrix(Struct, frozen=True):
    rows: "tuple[tuple[Answer, ...], ...]"


class Equation(Struct, frozen=True):
    """An equation, a labelled value such as `Maximum: 3`, or a membership such as `x ∈ [0, 1]`."""

    label: str  # the text of the left side
    is_named: bool  # whether the left side is a name and not an expression
    left: "Answer"
    right: "Answer"


class Inequality(Struct, frozen=True):
    """A chain of inequalities in ascending order: `signs` contains only `<`, `≤` and `≠`."""

    terms: tuple[Expression, ...]
    signs: str


class SetOperation(Struct, frozen=True):
    operator: str  # `∪`, `∩` or `∖`
    operands: "tuple[Answer, ...]"


class Unparsed(Struct, frozen=True):
    """Text that could not be parsed. It equals only identical text."""

    text: str


Answer = (
    Quantity
    | Words
    | ClockTime
    | Ratio
    | RadixNumeral
    | Bracketed
    | AnswerList
    | Matrix
    | Equation
    | Inequality
    | SetOperation
    | Unparsed
)

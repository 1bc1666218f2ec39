"""The template language of wordings and solution text.

`[[this|that]]` is a random choice. `@a` is a placeholder for the value or name `a`: a number is parenthesised, or its
sign is merged with the preceding operator, where the context requires. `@a*x` makes it a coefficient, so that 1 is
omitted, and `@a#` makes it an ordinal.
"""

import re
from collections.abc import Mapping
from itertools import groupby
from random import Random
from typing import Any

from .values import to_latex

_CHOICE = re.compile(r"\[\[(.*?)\]\]")
_PLACEHOLDER = re.compile(r"@([A-Za-z][a-z]*\d?)([*#]?)")
_ATOM = re.compile(r"\d+|[A-Za-z]")
_SINGLE_CHARACTER_EXPONENT = re.compile(r"\^\{(\w)\}")
_ARTICLE_BEFORE_VOWEL_SOUND = re.compile(r"\b([Aa]) (?=\$?(?:8|11\b|18\b))")
_PRODUCT_OPERATORS = (r"\cdot", r"\times", r"\div")


def resolve_choices(template: str, rng: Random) -> str:
    """Replace each `[[a|b]]` in `template` with one of its alternatives, chosen at random."""
    return _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), template)


def fill_placeholders(template: str, values: Mapping[str, Any]) -> str:
    """Replace each placeholder with its entry in `values`. A string is inserted verbatim, and a number as LaTeX."""
    text, *tokens = _PLACEHOLDER.split(template)
    for name, modifier, following_text in zip(tokens[::3], tokens[1::3], tokens[2::3], strict=True):
        value = values[name]
        if isinstance(value, str):
            text += value
        elif text.count("$") % 2:
            text = _append_number_in_math(text, to_latex(value), modifier, following_text.lstrip())
        else:
            text += _format_number_in_prose(to_latex(value), is_ordinal=bool(modifier))
        text += following_text
    return text


def _format_number_in_prose(number: str, is_ordinal: bool) -> str:
    if not number.isdigit():
        return f"${number}$" + ("th" if is_ordinal else "")
    if not is_ordinal:
        return number
    return number + ("th" if number[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th"))


def _append_number_in_math(text: str, number: str, modifier: str, following_text: str) -> str:
    preceding_text = text.rstrip()
    is_sum = (" + " in number or " - " in number) and r"\frac" not in number  # a fraction bar already groups its terms
    if (
        (following_text.startswith(("^", "!")) and not modifier and not _ATOM.fullmatch(number))
        or ((is_sum or number.startswith("-")) and preceding_text.endswith((*_PRODUCT_OPERATORS, "-")))
        or (is_sum and (modifier or following_text.startswith(_PRODUCT_OPERATORS)))
    ):
        return text + (rf"\left({number}\right)" if r"\frac" in number else f"({number})")
    if modifier and number in ("1", "-1"):
        number = number[:-1]
    if number.startswith("-") and preceding_text.endswith("+"):
        return f"{preceding_text[:-1]}- {number[1:]}"
    return text + number


def normalize_text(text: str) -> str:
    """Remove exponents of 1 and repeated sides of an equation (5 = 5), and change "a 8" to "an 8"."""
    segments = _SINGLE_CHARACTER_EXPONENT.sub(r"^\1", text.replace("^{1}", "")).split("$")
    segments[1::2] = [" = ".join(side for side, _ in groupby(formula.split(" = "))) for formula in segments[1::2]]
    return _ARTICLE_BEFORE_VOWEL_SOUND.sub(r"\1n ", "$".join(segments))


def format_list(items: list[Any], conjunction: str = "and") -> str:
    """Format `items` as in "1, 2 and 3"."""
    *leading_items, last_item = map(str, items)
    return f"{', '.join(leading_items)} {conjunction} {last_item}" if leading_items else last_item

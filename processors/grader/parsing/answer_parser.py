"""Parser for the structure of a normalized answer: lists, equations, inequalities, sets, tuples and matrices."""

import re
from fractions import Fraction
from functools import lru_cache

from .answer_types import (
    Answer,
    AnswerList,
    Bracketed,
    Equation,
    Inequality,
    Matrix,
    Quantity,
    Ratio,
    SetOperation,
    Unparsed,
    Words,
)
from .expression import Expression
from .expression_parser import ParseError
from .normalization import compact_notation
from .scalar_parser import parse_compound_quantity, parse_quantity, parse_scalar

_OPENING_BRACKETS, _CLOSING_BRACKETS = "([{⦃⟦⟨⌊⌈", ")]}⦄⟧⟩⌋⌉"
_MAX_DEPTH = 8
_MAX_PLUS_MINUS_SIGNS = 4


def _compile_separator(pattern: str) -> re.Pattern[str]:
    """Compile a pattern for `_split_top_level`, which matches `pattern` or any bracket."""
    return re.compile(f"(?P<separator>{pattern})|[{re.escape(_OPENING_BRACKETS + _CLOSING_BRACKETS)}]")


_LIST_SEPARATOR = _compile_separator(r"[,;]? ?§(?:and|or)\b|[,;]")
_COMMA = _compile_separator("[,;]")
_RELATION = _compile_separator(r"[=<>≤≥≠≈∈]|§(?:is|are|equals)\b")
_SET_OPERATORS = [_compile_separator(r"∖|(?<=[⦄ℝ)\]]) ?- ?(?=⦃)"), _compile_separator("∪"), _compile_separator("∩")]
_COLON = _compile_separator(r":|(?<=\d) §to (?=\d)")
# Next to a bracket, as in (4,125), a comma separates two items.
# Groups are atomic, not possessive: Python before 3.11.5 matches a possessive quantifier on a group incorrectly.
_THOUSANDS = re.compile(
    r"(?<![\d.(\[⦃⟨])(?<!\d,)(?<![(\[⦃⟨]-)"
    r"(?:[1-9]\d{0,2}(?>(?:,\d{3})+)|[1-9]\d?(?:,\d\d)+,[05]00)(?![\d)\]⦄⟩]|,\d)|\b\d{1,3}(?:,000)+\b"
)
_FILLER = re.compile(
    r"^(?:[=≈: ]|§(?:approximately|approx|about|exactly|only|just|either|both|the)\b\.?)+| ?§(?:respectively|only)$",
    re.I,
)
_DOMAIN_WORD = r"(?:§(?:an?|any|all|some|every|each|arbitrary|positive|real|integers?|numbers?|constant|is)\b|an?\b| )"
_MEMBERSHIP = r"§?[a-zA-Z](?: ?, ?[a-z])* ?∈ ?[ℝℤℕℚ](?:[_^](?:\{[^{}]*\}|\S))?"
# A clause that only declares a variable, such as "for all real x" or "where k is an integer".
_VARIABLE_DECLARATION = re.compile(
    rf"(?:,? ?§(?:for|where|with)\b(?>{_DOMAIN_WORD}*)(?:{_MEMBERSHIP}|§?[a-zA-Z]\b(?>{_DOMAIN_WORD}*))"
    rf"|, ?{_MEMBERSHIP}|\( ?{_MEMBERSHIP} ?\))(?=$|,? ?§(?:and|or))"
)
_SYMBOL = r"[^\W\d](?:_(?:\{[^{}]*\}|\w+)|\d)?'*(?:\^\{?-1\}?)?(?:\([^()]*\))?"
_NAME = re.compile(
    rf"{_SYMBOL}|\({_SYMBOL}(?:,{_SYMBOL})+\)"
    r"|m?(?:\\angle|∠|\\overline)?[{|\[]?[A-Z]{1,4}[}|\]]?"
    r"|\\frac\{d[a-z]\}\{d[a-z]\}|d[a-z]/d[a-z]"
)
_WORD_LABEL = re.compile(r"(?!.*§(?:not|no|never|if|maybe)\b)§[a-zA-Z]{2}[\w§ '()]*", re.I)
_SET_BUILDER = re.compile(r" ?[a-z](?: ?∈ ?ℝ)? ?[|:](.*)")
_MATRIX = re.compile(r"(-?[^⟦⟧+|-]*?) ?[(\[]? ?⟦([^⟦⟧]*)⟧ ?[)\]]?")
_POINT_OR_COLUMN = re.compile(r"(\(.*,.*\))\^\{?(?:§?T|\\top)\}?|[A-Z] ?(\(.*,.*\))")
_INTEGER = re.compile(r"-?\d{1,30}", re.A)
_REVERSE_SIGNS = str.maketrans(">≥", "<≤")


@lru_cache(maxsize=128)  # a reference is parsed for each attempt, and an answer again to check its form
def parse_answer(text: str, thousands_separators: bool = True) -> Answer:
    """Parse normalized `text`. With `thousands_separators`, `100,200` is one number; without, it is two."""
    if thousands_separators and "," in text:
        text = _THOUSANDS.sub(lambda match: match[0].replace(",", ""), text)
    return _parse_list(_VARIABLE_DECLARATION.sub("", text), 0)


def _split_top_level(text: str, pattern: re.Pattern[str]) -> tuple[list[str], list[str]]:
    """Split `text` at the separators that are outside all brackets. Return the parts and the separators."""
    parts, separators, depth, start = [], [], 0, 0
    for match in pattern.finditer(text):
        if match["separator"] is None:
            depth += 1 if match[0] in _OPENING_BRACKETS else -1
        elif depth == 0:
            parts.append(text[start : match.start()].strip())
            separators.append(match[0].strip())
            start = match.end()
    return [*parts, text[start:].strip()], separators


def _parse_list(text: str, depth: int) -> Answer:
    if quantity := parse_compound_quantity(text):
        return quantity
    parts, separators = _split_top_level(text, _LIST_SEPARATOR)
    items = tuple(_parse_item(variant, depth) for part in parts if part for variant in _expand_plus_minus(part))
    if len(items) == 1:
        return items[0]
    if not items:
        return Unparsed(text)
    separator_text = "".join(separators)
    return AnswerList(items, "or" if "or" in separator_text else "and" if "and" in separator_text else "comma")


def _expand_plus_minus(text: str) -> list[str]:
    """Return `text` with each choice of signs for its `±`. The signs are independent unless `text` has a `∓`.

    A text with a set is returned unchanged, because `_parse_enclosed` expands the members of a set.
    """
    if "⦃" in text or not 0 < text.count("±") + text.count("∓") <= _MAX_PLUS_MINUS_SIGNS:
        return [text]
    if "∓" in text:
        return [text.translate(str.maketrans("±∓", signs)) for signs in ("+-", "-+")]
    return [variant for sign in "+-" for variant in _expand_plus_minus(text.replace("±", sign, 1))]


def _parse_item(text: str, depth: int) -> Answer:
    if _INTEGER.fullmatch(text):  # fast path for the most common item
        return Quantity(Fraction(text))
    text = _FILLER.sub("", text).strip()
    if depth > _MAX_DEPTH or not text:
        return Unparsed(compact_notation(text))
    label, colon, value = text.partition(":")
    if colon and _WORD_LABEL.fullmatch(label):
        return Equation(compact_notation(label).lower(), True, parse_scalar(label), _parse_item(value, depth + 1))
    try:
        for parser in (_parse_relation, _parse_set_operation, _parse_matrix, _parse_enclosed):
            if answer := parser(text, depth):
                return answer
        return _parse_ratio_or_scalar(text)
    except ParseError:
        return Unparsed(compact_notation(text))


def _parse_relation(text: str, depth: int) -> Answer | None:
    sides, signs = _split_top_level(text, _RELATION)
    if not signs:
        return None
    if set(signs) <= set("<≤") or set(signs) <= set(">≥") or signs == ["≠"]:
        terms, chain = tuple(map(_parse_term, sides)), "".join(signs)
        if chain[0] in ">≥":
            return Inequality(terms[::-1], chain[::-1].translate(_REVERSE_SIGNS))
        return Inequality(terms, chain)
    if set(signs) & set("<≤>≥≠"):
        raise ParseError
    label = compact_notation(sides[0])
    is_word_label = _WORD_LABEL.fullmatch(sides[0]) is not None
    is_named = is_word_label or _NAME.fullmatch(label) is not None
    if "≈" in signs and (signs.index("≈") > 0 or not is_named):  # keep the exact value and drop its approximation
        del sides[signs.index("≈") + 1 :]
    right = _parse_item(sides[-1], depth + 1)
    if signs[0].startswith("§") and (not is_named or isinstance(right, Words)):
        return None
    if len(sides) == 1 or (len(sides) > 2 and not is_named):
        return right
    label = label.lower() if is_word_label and len(label) > 3 else label
    return Equation(label, is_named, _parse_item(sides[0], depth + 1), right)


def _parse_set_operation(text: str, depth: int) -> Answer | None:
    for operator, pattern in zip("∖∪∩", _SET_OPERATORS, strict=True):
        if operator in text or (operator == "∖" and "⦃" in text):
            operands, separators = _split_top_level(text, pattern)
            if separators:
                return SetOperation(operator, tuple(_parse_item(operand, depth + 1) for operand in operands))
    return None


def _parse_matrix(text: str, depth: int) -> Answer | None:
    """Parse a matrix with optional enclosing brackets. A leading scalar factor multiplies every cell."""
    if not (match := _MATRIX.fullmatch(text)):
        return None
    factor = {"": "", "-": "-"}.get(match[1], f"({match[1]})*")
    rows = (row.split("&") for row in match[2].split("¶") if row.strip())
    scaled_rows = ((f"{factor}({cell})" if factor else cell for cell in row) for row in rows)
    return Matrix(tuple(tuple(_parse_item(cell, depth + 1) for cell in row) for row in scaled_rows))


def _parse_enclosed(text: str, depth: int) -> Answer | None:
    """Parse a set, tuple, vector or interval."""
    if match := _POINT_OR_COLUMN.fullmatch(text):
        text = match[1] or match[2]
    if text[0] not in _OPENING_BRACKETS or text[-1] not in _CLOSING_BRACKETS or not _is_single_group(text):
        return None
    brackets, content = text[0] + text[-1], text[1:-1].strip()
    if brackets == "⦃⦄" and (set_builder := _SET_BUILDER.fullmatch(content)):
        return _parse_list(set_builder[1], depth + 1)
    parts, commas = _split_top_level(content, _COMMA)
    if brackets == "⦃⦄" or (brackets == "{}" and (commas or not content)):
        members = (variant for part in parts if part for variant in _expand_plus_minus(part))
        return AnswerList(tuple(_parse_item(member, depth + 1) for member in members), "set")
    return Bracketed(brackets, tuple(_parse_item(part, depth + 1) for part in parts)) if commas else None


def _is_single_group(text: str) -> bool:
    """Return whether the first bracket of `text` is closed by its last character."""
    depth = 0
    for char in text[:-1]:
        depth += (char in _OPENING_BRACKETS) - (char in _CLOSING_BRACKETS)
        if depth == 0:
            return False
    return depth == 1


def _parse_ratio_or_scalar(text: str) -> Answer:
    scalar = parse_scalar(text)
    if isinstance(scalar, Unparsed | Words):
        terms, colons = _split_top_level(text, _COLON)
        if colons and not text.startswith("§"):
            return Ratio(tuple(map(_parse_term, terms)))
    return scalar


def _parse_term(text: str) -> Expression:
    """Parse a term of a ratio or an inequality, ignoring its unit."""
    quantity = parse_quantity(text)
    if quantity.trailing_words or quantity.multiplier != 1:
        raise ParseError
    return quantity.value

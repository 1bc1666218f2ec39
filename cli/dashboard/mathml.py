"""Conversion of LaTeX to a tree of allowlisted MathML, from which the page creates elements without parsing markup."""

import html
import re
import unicodedata
from itertools import pairwise
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

MAX_FORMULA_LENGTH = 2000
_MAX_DEPTH = 40

# Formulas that define a macro are rejected, because a recursive macro can expand without bound.
_MACRO_DEFINITION_PATTERN = re.compile(r"\\(def|let|(re)?new[a-z]+|Declare[A-Za-z]+)(?![a-zA-Z])")
_ALLOWED_TAG_PATTERN = re.compile(
    r"math|m(row|i|n|o|text|space|frac|sqrt|root|sub|sup|subsup|under|over|underover|table|tr|td|enclose)"
)
_ALLOWED_ATTRIBUTE_PATTERN = re.compile(
    r"display|displaystyle|mathvariant|stretchy|fence|form|accent|largeop|movablelimits"
    r"|linethickness|width|lspace|rspace|minsize|maxsize|columnalign|columnspan|notation"
)
_ALLOWED_VALUE_PATTERN = re.compile(r"[a-z-]+|[0-3](\.\d+)?(em|ex|px)?")
_FUNCTION_NAME_PATTERN = re.compile(r"(arc)?(sin|cos|tan|cot|sec|csc)h?|log|ln|exp")
_OPERATORS_BEFORE_UNARY_MINUS = tuple("([{,=<>≤≥≠×·⋅")
_NEGATION_SLASH = "\u29f8"  # what latex2mathml emits for `\not`; few fonts have it
_DELIMITER_CLASSES = {
    **dict.fromkeys("()", "parenthesis"),
    **dict.fromkeys("[]", "bracket"),
    **dict.fromkeys("{}", "brace"),
    **dict.fromkeys("|∣", "single-bar"),
    **dict.fromkeys("‖∥", "double-bar"),
}

type MathNode = tuple[str, dict[str, str], list[MathNode | str]]  # (tag, attributes, children)


def convert_latex(latex: str, display: str) -> MathNode | None:
    """Return the tree of `latex`, or None if it is invalid or unsafe. `display` is "inline" or "block"."""
    if len(latex) > MAX_FORMULA_LENGTH or _MACRO_DEFINITION_PATTERN.search(latex):
        return None
    # latex2mathml does not support `aligned`, and it numbers the lines of `align`.
    latex = re.sub(r"\\(begin|end)\{align(ed)?\}", r"\\\1{align*}", latex)
    try:
        return _sanitize_element(convert_to_element(latex, display=display), _MAX_DEPTH)
    except Exception:  # latex2mathml's errors have no common base class, and it also raises IndexError and others
        return None


def _sanitize_element(element: Element, remaining_depth: int) -> MathNode:
    if remaining_depth == 0:
        raise RecursionError(f"the formula is nested more than {_MAX_DEPTH} levels deep")
    attributes = {
        name: value
        for name, value in element.items()
        if _ALLOWED_ATTRIBUTE_PATTERN.fullmatch(name) and _ALLOWED_VALUE_PATTERN.fullmatch(value)
    }
    text_nodes = [html.unescape(element.text)] if element.text else []
    children = [_sanitize_element(child, remaining_depth - 1) for child in element]
    if element.tag == "mi" and _FUNCTION_NAME_PATTERN.fullmatch("".join(text_nodes)):
        return "mo", {"lspace": "0.17em", "rspace": "0.17em"}, [*text_nodes]  # only an operator can have spacing
    children = _merge_negations(children)
    _mark_unary_minus(children)
    if element.tag in ("mrow", "mstyle", "mtd"):
        children = _group_matrices(children)
    return element.tag if _ALLOWED_TAG_PATTERN.fullmatch(element.tag) else "mrow", attributes, [*text_nodes, *children]


def _merge_negations(siblings: list[MathNode]) -> list[MathNode]:
    """Replace each `\\not` slash and the symbol after it with the negated symbol, such as ≠."""
    merged_nodes: list[MathNode] = []
    for node in siblings:
        match merged_nodes[-1:], node:
            case [(_, _, [("mtext", _, [slash])])], (_, attributes, [str(symbol)]) if slash == _NEGATION_SLASH:
                negated_symbol = unicodedata.normalize("NFC", symbol.replace("|", "∣") + "\u0338")
                merged_nodes[-1] = ("mo", attributes, [negated_symbol])
            case _:
                merged_nodes.append(node)
    return merged_nodes


def _group_matrices(siblings: list[MathNode]) -> list[MathNode]:
    """Wrap each table and its delimiters in a row of class `matrix`, whose delimiters formulas.css draws."""
    nodes = list(siblings)
    for index in reversed(range(1, len(nodes))):
        if nodes[index][0] != "mtable" or (opening := _convert_delimiter(nodes[index - 1], "([{|∣‖∥")) is None:
            continue
        closing = _convert_delimiter(nodes[index + 1], ")]}|∣‖∥") if index + 1 < len(nodes) else None
        members: list[MathNode | str] = [opening, nodes[index], *([closing] if closing else [])]
        nodes[index - 1 : index - 1 + len(members)] = [("mrow", {"class": "matrix"}, members)]
    return nodes


def _convert_delimiter(node: MathNode, symbols: str) -> MathNode | None:
    """Return `node` with the class of its shape if it is one of the delimiters in `symbols`, and otherwise None."""
    match node:
        case ("mo", _, [str(symbol)]) if len(symbol) == 1 and symbol in symbols:
            return "mo", {"class": _DELIMITER_CLASSES[symbol], "stretchy": "false"}, [symbol]
    return None


def _mark_unary_minus(siblings: list[MathNode]) -> None:
    """Set `form="prefix"` on each unary minus.

    latex2mathml does not nest rows, so a browser would otherwise space the minus in (-1, 2) as a subtraction.
    """
    for (previous_tag, _, previous_content), (_, attributes, content) in pairwise(siblings):
        if (
            previous_tag == "mo"
            and content == ["−"]
            and previous_content
            and previous_content[0] in _OPERATORS_BEFORE_UNARY_MINUS
        ):
            attributes["form"] = "prefix"

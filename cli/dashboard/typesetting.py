"""Splitting of a text into prose, code and maths segments."""

import re
from typing import NamedTuple

from .mathml import MAX_FORMULA_LENGTH, MathNode, convert_latex

_MAX_SPANS_PER_TEXT = 300  # later formulas remain prose

_ENVIRONMENT_NAME = r"(?:align|aligned|equation|gather|array|cases|[pbv]?matrix)\*?"
_BRACED_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
# No span may contain its own opening delimiter, which keeps the search linear in a text with many unclosed delimiters.
_SPAN_PATTERN = re.compile(
    rf"""
      ```[^\n`]*+\n(?P<listing>(?:(?!```).)*+)(?:```\n?)?
    | `(?P<code>[^`\n]++)`
    | \\(?P<escaped_dollar>\$)
    | \$\$(?P<double_dollars>(?:\\.|[^$\\])++)\$\$\n?
    | \\\[(?P<brackets>(?:(?!\\[\[\]])(?:\\.|.))++)\\\]\n?
    | (?P<environment>\\begin\{{(?P<name>{_ENVIRONMENT_NAME})\}}
                      (?:(?!\\(?:begin|end)\{{(?P=name)\}}).)*+\\end\{{(?P=name)\}})\n?
    | \\\((?P<parentheses>(?:(?!\\[()]).)++)\\\)
    | (?P<box>\\boxed{_BRACED_GROUP})
    | (?<!\d)\$(?P<single_dollars>(?:\\.|(?!\n\n)[^$\\])++)\$(?!\d)
    """,
    re.VERBOSE | re.DOTALL,
)
_BLOCK_GROUPS = ("double_dollars", "brackets", "environment")
_MONEY_AMOUNT_PATTERN = re.compile(r" ?(\.?\d|<<)")  # `<<` starts a calculator annotation in GSM8K
_TRAILING_OPERATOR_PATTERN = re.compile(r"[-+*/=,(x×]\s+$|[-+*/=(]$")
_LATEX_COMMAND_PATTERN = re.compile(r"\\[a-zA-Z]+(\{[^{}]*\})?")
_WORD_PATTERN = re.compile(r"(?<![^\s/-])[a-zA-Z][a-z]+(?![^\s.,;:?!])")


class Segment(NamedTuple):
    """A part of a text that the page renders as one element."""

    kind: str  # "prose", "code" (inline code), "listing" (a code block) or "maths"
    text: str
    tree: MathNode | None = None  # only for "maths"


def typeset_text(text: str) -> list[Segment]:
    """Split `text` into segments. Amounts of money and formulas that cannot be converted remain prose."""
    segments, prose_start, search_start = [], 0, 0
    for _ in range(_MAX_SPANS_PER_TEXT):
        if (match := _SPAN_PATTERN.search(text, search_start)) is None:
            break
        if segment := _create_segment(match):
            segments += [Segment("prose", text[prose_start : match.start()]), segment]
            prose_start = search_start = match.end()
        else:
            # If the first dollar sign was a currency symbol, the second can still open a formula.
            search_start = match.start() + 1 if match.lastgroup == "single_dollars" else match.end()
    return [segment for segment in (*segments, Segment("prose", text[prose_start:])) if segment.text]


def typeset_answer(answer: str) -> list[Segment]:
    """Split `answer` like `typeset_text`, but also accept LaTeX without delimiters."""
    is_undelimited_latex = re.search(r"[\\^_]", answer) and not re.search(r"(?<!\\)\$|\\[(\[]", answer)
    tree = convert_latex(answer, "inline") if is_undelimited_latex else None
    return [Segment("maths", answer, tree)] if tree else typeset_text(answer)


def _create_segment(match: re.Match[str]) -> Segment | None:
    group_name = match.lastgroup or ""
    content = match[group_name]
    if group_name in ("listing", "code"):
        return Segment(group_name, content)
    if group_name == "escaped_dollar":
        return Segment("prose", content)
    if group_name == "single_dollars" and not _is_formula(content):
        return None
    tree = convert_latex(content, "block" if group_name in _BLOCK_GROUPS else "inline")
    return tree and Segment("maths", match[0], tree)


def _is_formula(content: str) -> bool:
    """Return whether `content`, the text between two dollar signs, is a formula rather than prose between prices."""
    if len(content) > MAX_FORMULA_LENGTH:
        return False
    has_words = _WORD_PATTERN.search(_LATEX_COMMAND_PATTERN.sub("", content))
    if _MONEY_AMOUNT_PATTERN.match(content):
        return not has_words and not _TRAILING_OPERATOR_PATTERN.search(content) and "<<" not in content
    return content == content.strip() or not has_words

"""Recursive-descent parser from one normalized expression to a tree. It evaluates nothing, so no input is expensive.

`normalization` defines the notation, such as `§` before a word and `⦃ ⦄` around a set.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction

from .expression import (
    IMAGINARY,
    IMPLICIT_LOG_BASE,
    INFINITY,
    PI,
    E,
    Expression,
    Node,
    build_product,
    build_reciprocal,
    convert_to_radians,
    negate_expression,
    replace_subtrees,
)
from .normalization import FUNCTIONS

_CONSTANTS = {"π": PI, "e": E, "i": IMAGINARY, "∞": INFINITY}
_MAX_DEPTH = 60
# Each opening bracket, with its closing bracket and the operator that the pair applies.
_BRACKETS = {"(": (")", None), "[": ("]", None), "{": ("}", None), "⌊": ("⌋", "floor"), "⌈": ("⌉", "ceil")}
_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3}(?![\d.a-zA-Z]))?", re.A)
_REPEATING_DECIMAL = re.compile(
    r"(\d*\.\d*)(?: ?\\overline ?\{? ?(\d+) ?\}?|\\dot ?\{?(\d)\}?(?:(\d*)\\dot ?\{?(\d)\}?)?|\((\d+)\)$)", re.A
)
_ELLIPSIS_DECIMAL = re.compile(r"(\d*\.\d*?)(\d{1,6}?)\2{2,}…", re.A)
_MIXED_NUMBER = re.compile(
    r"(\d+)(?: ?\\frac ?(?:\{ ?(\d+) ?\}|(\d)) ?(?:\{ ?(\d+) ?\}|(\d))| (\d+) ?/ ?(\d+))(?![\d^.])", re.A
)
_LETTER = re.compile(r"§?([a-zA-Zα-ωΑ-Ω])(?:(?<!§.)|(?![a-zA-Z]))")
_SUBSCRIPT = re.compile(r"_ ?(?:\{([^{}]*)\}|(\d+|\w))|'+")
_SPACED_POWER = re.compile(r"(?<=[a-z] )\d+\^")
_COMMAND = re.compile(r"\\([a-zA-Z]+)")
_DIFFERENTIAL = re.compile(r"§?d ?([a-zθ])")


class ParseError(Exception):
    """The text is not in a notation that the grader supports."""


def parse_expression(text: str) -> Expression:
    """Parse the whole of the normalized `text`, or raise `ParseError`."""
    parser = _Parser(text)
    tree = parser.parse_sum()
    if parser.peek_char():
        raise ParseError
    return tree


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._offset, self._depth = text, 0, 0
        # The numbers of absolute-value bars (`|`) and of integrals that are open at `_offset`.
        self._open_bar_count = self._open_integral_count = 0

    def peek_char(self) -> str:
        """Skip spaces and return the next character, or an empty string at the end of the text."""
        while (char := self._text[self._offset : self._offset + 1]) == " ":
            self._offset += 1
        return char

    def _accept_token(self, token: str) -> bool:
        if self.peek_char() != token[0] or not self._text.startswith(token, self._offset):
            return False
        self._offset += len(token)
        return True

    def _expect_token(self, token: str) -> None:
        if not self._accept_token(token):
            raise ParseError

    def _accept_pattern(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self.peek_char()
        if match := pattern.match(self._text, self._offset):
            self._offset = match.end()
        return match

    def parse_sum(self) -> Expression:
        terms = [self._parse_term()]
        while self.peek_char() in ("+", "-"):
            terms.append(self._parse_term())
        return terms[0] if len(terms) == 1 else Node("add", tuple(terms))

    def _parse_term(self) -> Expression:
        if self._accept_token("-"):
            return negate_expression(self._parse_product())
        self._accept_token("+")
        return self._parse_product()

    def _parse_product(self) -> Expression:
        factors = [self._parse_factor()]
        while True:
            if self._accept_token("*"):
                factors.append(self._parse_factor())
            elif self._accept_token("/") or self._accept_token("÷"):
                factors.append(build_reciprocal(self._parse_factor()))
            elif self._has_implicit_factor():
                factors.append(self._parse_factor())
            else:
                return factors[0] if len(factors) == 1 else build_product(*factors)

    def _has_implicit_factor(self) -> bool:
        """Return whether another factor follows without a multiplication sign."""
        char = self.peek_char()
        if char.isdigit():  # `2 3` and `x2` are not products, but `n 2^n` is
            previous_char = self._text[: self._offset].rstrip()[-1]
            return previous_char in ")}!⌋⌉" or bool(_SPACED_POWER.match(self._text, self._offset))
        if self._open_integral_count and _DIFFERENTIAL.match(self._text, self._offset):
            return False
        return char.isalpha() or char in (*_BRACKETS, "\\", "√", "§", "∞") or (char == "|" and not self._open_bar_count)

    def _parse_factor(self) -> Expression:
        with self._limit_depth():
            if self._accept_token("-"):
                return negate_expression(self._parse_factor())
            return self._parse_postfix(self._parse_atom())

    @contextmanager
    def _limit_depth(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise ParseError
        yield
        self._depth -= 1

    def _parse_postfix(self, tree: Expression) -> Expression:
        if self._accept_token("!!"):
            tree = Node("factorial2", (tree,))
        elif self._accept_token("!"):
            tree = Node("factorial", (tree,))
        if self._accept_token("^"):
            tree = Node("pow", (tree, self._parse_factor()))
        if self._accept_token("°"):
            return convert_to_radians(tree)
        return build_product(tree, Fraction(1, 100)) if self._accept_token("%") else tree

    def _parse_atom(self) -> Expression:
        char = self.peek_char()
        if char.isdigit() or char == ".":
            return self._parse_number()
        if char in _BRACKETS:
            return self._parse_group()
        if self._accept_token("|"):
            self._open_bar_count += 1
            operand = self.parse_sum()
            self._expect_token("|")
            self._open_bar_count -= 1
            return Node("abs", (operand,))
        if self._accept_token("√"):
            index = self._parse_group() if self.peek_char() == "[" else Fraction(2)
            radicand = self._parse_number(allow_mixed=False) if self.peek_char().isdigit() else self._parse_argument()
            return Node("pow", (radicand, build_reciprocal(index)))
        if command := self._accept_pattern(_COMMAND):
            return self._parse_command(command[1])
        return INFINITY if self._accept_token("∞") else self._parse_symbol()

    def _parse_group(self) -> Expression:
        closing_bracket, op = _BRACKETS[self.peek_char()]
        self._offset += 1
        outer_bar_count, self._open_bar_count = self._open_bar_count, 0
        content = self.parse_sum()
        self._expect_token(closing_bracket)
        self._open_bar_count = outer_bar_count
        return Node(op, (content,)) if op else content

    def _parse_number(self, allow_mixed: bool = True) -> Fraction:
        if match := self._accept_pattern(_REPEATING_DECIMAL) or self._accept_pattern(_ELLIPSIS_DECIMAL):
            prefix, period = match[1], "".join(filter(None, match.groups()[1:]))
            shift = 10 ** len(prefix.partition(".")[2])
            return Fraction("0" + prefix) + Fraction(int(period), shift * (10 ** len(period) - 1))
        may_be_mixed = allow_mixed and not self._text.endswith(("^", "/"), 0, self._offset)
        if may_be_mixed and (match := self._accept_pattern(_MIXED_NUMBER)):
            integer_part, numerator, denominator = (int(digits) for digits in match.groups() if digits)
            if numerator >= denominator:  # `2\frac{5}{3}` is ambiguous between a product and a mixed number
                raise ParseError
            return integer_part + Fraction(numerator, denominator)
        if match := self._accept_pattern(_NUMBER):
            return Fraction(match[0])
        raise ParseError

    def _parse_symbol(self) -> Expression:
        if not (match := self._accept_pattern(_LETTER)):
            raise ParseError
        name = match[1]
        if subscript := self._accept_pattern(_SUBSCRIPT):
            return name + re.sub(r"[{}§ ]", "", subscript[0])
        if name in "fg" and self.peek_char() == "(":
            return Node(name, self._parse_argument_list())
        return _CONSTANTS.get(name, name)

    def _parse_argument(self) -> Expression:
        """Parse the argument of a TeX command: a group or a single character."""
        if (char := self.peek_char()).isascii() and char.isdigit():
            self._offset += 1
            return Fraction(char)
        with self._limit_depth():
            return self._parse_atom()

    def _parse_argument_list(self) -> tuple[Expression, ...]:
        closing_bracket = {"(": ")", "⦃": "⦄"}[self.peek_char()]
        self._offset += 1
        arguments = [self.parse_sum()]
        while self._accept_token(","):
            arguments.append(self.parse_sum())
        self._expect_token(closing_bracket)
        return tuple(arguments)

    def _parse_command(self, name: str) -> Expression:
        if name == "frac":
            return build_product(self._parse_argument(), build_reciprocal(self._parse_argument()))
        if name == "binom":
            return Node("binomial", (self._parse_argument(), self._parse_argument()))
        if name in ("sum", "prod"):
            return self._parse_series(name)
        if name == "int":
            return self._parse_integral()
        if name in FUNCTIONS:
            return self._parse_function(name)
        raise ParseError

    def _parse_function(self, name: str) -> Expression:
        base = self._parse_argument() if name == "log" and self._accept_token("_") else None
        power = self._parse_argument() if self._accept_token("^") else None
        arguments = self._parse_argument_list() if self.peek_char() in ("(", "⦃") else (self._parse_bare_argument(),)
        if power == -1 and "arc" + name in FUNCTIONS:
            name, power = "arc" + name, None
        if len(arguments) > 1 and name not in ("min", "max", "gcd", "lcm"):
            raise ParseError
        if name in ("log", "lg"):
            base = Fraction(10) if name == "lg" else IMPLICIT_LOG_BASE if base is None else base
            tree = build_product(Node("ln", arguments), build_reciprocal(Node("ln", (base,))))
        else:
            tree = Node("pow", (E, *arguments)) if name == "exp" else Node(name, arguments)
        return tree if power is None else Node("pow", (tree, power))

    def _parse_bare_argument(self) -> Expression:
        r"""Parse the factors up to the next function or bracket: `2x` in `\sin 2x \cos x`."""
        is_braced = self.peek_char() == "{"
        factors = [self._parse_factor()]
        while not is_braced and self._has_implicit_factor() and self.peek_char() not in ("\\", "(", "["):
            factors.append(self._parse_factor())
        return factors[0] if len(factors) == 1 else build_product(*factors)

    def _parse_series(self, name: str) -> Node:
        self._expect_token("_{")
        index = self._parse_symbol()
        self._expect_token("=")
        lower_bound = self.parse_sum()
        self._expect_token("}")
        self._expect_token("^")
        upper_bound = self._parse_argument()
        index_name = f"#{self._depth}"  # renamed so that an index `i` is not the imaginary unit
        body = replace_subtrees(self._parse_product(), {index: index_name})
        return Node(name, (body, index_name, lower_bound, upper_bound))

    def _parse_integral(self) -> Node:
        self._expect_token("_")
        lower_bound = self._parse_argument()
        self._expect_token("^")
        upper_bound = self._parse_argument()
        self._open_integral_count += 1
        integrand = self.parse_sum()
        self._open_integral_count -= 1
        if not (differential := self._accept_pattern(_DIFFERENTIAL)):
            raise ParseError
        return Node("integral", (integrand, differential[1], lower_bound, upper_bound))

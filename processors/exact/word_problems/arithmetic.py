"""Expression trees over exact numbers: parsing, evaluation and formatting."""

import ast
import operator
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

Number = int | Fraction

_SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": Fraction}
# A small student model divides more accurately after "/" than after "÷".
_DISPLAY_SYMBOLS = {"+": "+", "-": "-", "*": "×", "/": "/"}


class Leaf(NamedTuple):
    """A number. `name` identifies a given (a number that the problem states), and is empty for a constant."""

    value: Number
    name: str = ""


class Operation(NamedTuple):
    """A binary operation. `symbol` is one of `+`, `-`, `*` and `/`."""

    symbol: str
    left: Expression
    right: Expression


Expression = Leaf | Operation


def normalize_number(value: Number | str) -> Number:
    """Return `value` as an int if it is integral, because ints are many times faster than Fractions."""
    if isinstance(value, str):
        value = int(value) if value.isdecimal() else Fraction(value)
    return value.numerator if value.denominator == 1 else value


def parse_expression(text: str) -> Expression | None:
    """Return the tree of `text`, or None unless it consists of numbers, names, parentheses and the four operators."""
    if text.isdecimal():
        return Leaf(int(text))
    try:
        return _convert_node(ast.parse(text.strip(), mode="eval").body)
    except SyntaxError, ValueError:
        return None


def _convert_node(node: ast.expr) -> Expression:
    match node:
        case ast.BinOp(left, op, right) if type(op) in _SYMBOLS:
            return Operation(_SYMBOLS[type(op)], _convert_node(left), _convert_node(right))
        case ast.UnaryOp(ast.UAdd(), operand):
            return _convert_node(operand)
        case ast.Constant(int() | float() as value):
            return Leaf(normalize_number(str(value)))
        case ast.Name(name):
            return Leaf(0, name)
    raise ValueError(f"{type(node).__name__} is not supported in an arithmetic expression")


def apply_operator(symbol: str, left: Number, right: Number) -> Number:
    if symbol == "/" and left % right == 0:
        return left // right
    result = _OPERATORS[symbol](left, right)
    return result if isinstance(result, int) else normalize_number(result)


def evaluate_tree(tree: Expression, overrides: Mapping[str, Number] | None = None) -> Number:
    """Return the value of `tree`. `overrides` maps leaf names to other values. May raise ZeroDivisionError."""
    if isinstance(tree, Leaf):
        return overrides.get(tree.name, tree.value) if overrides else tree.value
    return apply_operator(tree.symbol, evaluate_tree(tree.left, overrides), evaluate_tree(tree.right, overrides))


def replace_leaves(tree: Expression, get_replacement: Callable[[Leaf], Expression]) -> Expression:
    if isinstance(tree, Leaf):
        return get_replacement(tree)
    return Operation(
        tree.symbol, replace_leaves(tree.left, get_replacement), replace_leaves(tree.right, get_replacement)
    )


def get_leaves(tree: Expression) -> list[Leaf]:
    return [tree] if isinstance(tree, Leaf) else get_leaves(tree.left) + get_leaves(tree.right)


def iterate_operations(tree: Expression) -> Iterator[Operation]:
    """Yield the operations of `tree` in post-order. A repeated subtree is yielded once for each occurrence."""
    if isinstance(tree, Operation):
        yield from iterate_operations(tree.left)
        yield from iterate_operations(tree.right)
        yield tree


def count_operations(tree: Expression) -> int:
    """Return the number of distinct operations in `tree`."""
    return len(set(iterate_operations(tree)))


def format_number(value: Number, min_decimals: int = 0, use_commas: bool = False) -> str:
    """Format `value` as a decimal, or as a fraction if six decimal places cannot represent it exactly."""
    if isinstance(value, int) and not min_decimals:
        return f"{value:,}" if use_commas else str(value)
    if 10**6 % value.denominator:
        return str(value)
    decimals = min_decimals
    while 10**decimals % value.denominator:
        decimals += 1
    integer_part, fractional_part = divmod(int(abs(value) * 10**decimals), 10**decimals)
    digits = f"{integer_part:,}" if use_commas else str(integer_part)
    return "-" * (value < 0) + digits + (f".{fractional_part:0{decimals}}" if decimals else "")


def format_dollars(value: Number) -> str:
    return "$" + format_number(value, 0 if value.denominator == 1 else 2, use_commas=True)


def format_expression(tree: Expression) -> str:
    """Format `tree` in infix notation. A named leaf is written as its name."""
    if isinstance(tree, Leaf):
        text = tree.name or format_number(tree.value)
        return f"({text})" if "/" in text else text
    left, right = format_expression(tree.left), format_expression(tree.right)
    if isinstance(tree.left, Operation) and tree.symbol in "*/" and tree.left.symbol in "+-":
        left = f"({left})"
    if isinstance(tree.right, Operation) and (
        tree.symbol in "*/" or (tree.symbol == "-" and tree.right.symbol in "+-")
    ):
        right = f"({right})"
    return f"{left} {_DISPLAY_SYMBOLS[tree.symbol]} {right}"


def format_equation(symbol: str, left: Number, right: Number) -> str:
    """Format one operation with its result, such as `3 × 4 = 12`."""
    expression = format_expression(Operation(symbol, Leaf(left), Leaf(right)))
    return f"{expression} = {format_number(apply_operator(symbol, left, right))}"

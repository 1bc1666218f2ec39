"""Immutable expression trees. The evaluators receive only these trees, never text."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple


class Node(NamedTuple):
    """An operator applied to `args`, or a named constant if `args` is empty."""

    op: str
    args: tuple["Expression", ...] = ()


Expression = Fraction | str | Node  # a number, a variable name, or an operation


PI, E, IMAGINARY, INFINITY = Node("pi"), Node("e"), Node("i"), Node("infinity")
IMPLICIT_LOG_BASE = Node("base")  # placeholder for the base of a `log` that has no subscript


def negate_expression(tree: Expression) -> Expression:
    return -tree if isinstance(tree, Fraction) else Node("mul", (Fraction(-1), tree))


def build_difference(left: Expression, right: Expression) -> Node:
    return Node("add", (left, negate_expression(right)))


def build_product(*factors: Expression) -> Node:
    return Node("mul", factors)


def build_reciprocal(tree: Expression) -> Node:
    return Node("pow", (tree, Fraction(-1)))


def convert_to_radians(degrees: Expression) -> Node:
    return build_product(degrees, PI, Fraction(1, 180))


def walk_tree(tree: Expression) -> Iterator[Expression]:
    """Yield `tree` and all its subtrees in pre-order."""
    yield tree
    if isinstance(tree, Node):
        for argument in tree.args:
            yield from walk_tree(argument)


def get_variables(tree: Expression) -> set[str]:
    return {subtree for subtree in walk_tree(tree) if isinstance(subtree, str)}


def replace_subtrees(tree: Expression, replacements: Mapping[Expression, Expression]) -> Expression:
    if tree in replacements:
        return replacements[tree]
    if isinstance(tree, Node):
        return Node(tree.op, tuple(replace_subtrees(argument, replacements) for argument in tree.args))
    return tree

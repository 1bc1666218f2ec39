"""Generates incorrect variants of a reference program, which adequate tests must fail."""

import ast
import copy
import random
from collections.abc import Iterator

from .syntax import FUNCTION_NODES

COMMON_CONSTANTS = ("None", "True", "False", "0", "1", "''", "[]")
MAX_EXPECTED_VALUES = 3

_OPERATOR_REPLACEMENTS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add,),
    ast.Div: (ast.Mult,),
    ast.FloorDiv: (ast.Mult,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.LShift: (ast.RShift,),
    ast.RShift: (ast.LShift,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.BitXor: (ast.BitOr,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Lt: (ast.GtE,),
    ast.LtE: (ast.Gt,),
    ast.Gt: (ast.LtE,),
    ast.GtE: (ast.Lt,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
}
_FUNCTION_REPLACEMENTS = {"min": "max", "max": "min", "any": "all", "all": "any", "sorted": "list"}


def create_constant_programs(reference: ast.Module, tests: ast.Module) -> list[str]:
    """Return variants of `reference` whose functions all return a common constant, or a value that `tests` expect."""
    programs = []
    for value in dict.fromkeys([*_find_expected_values(tests)[:MAX_EXPECTED_VALUES], *COMMON_CONSTANTS]):
        tree = copy.deepcopy(reference)
        for node in ast.walk(tree):
            if isinstance(node, FUNCTION_NODES) and not node.name.startswith("__"):
                node.body = ast.parse(f"return {value}").body
        programs.append(ast.unparse(tree))
    return [program for program in programs if program != ast.unparse(reference)]


def create_mutants(reference: ast.Module, limit: int, *, is_script: bool = False) -> list[tuple[str, str]]:
    """Return up to `limit` programs that each differ from `reference` in one node, with a description of the change.

    The result is deterministic. Some mutants may be equivalent to `reference`. Only a script is also mutated
    outside its functions.
    """
    tree = copy.deepcopy(reference)
    mutations = [
        (node, mutated_node) for node in _iterate_mutable_nodes(tree, is_script) for mutated_node in _mutate_node(node)
    ]
    mutants = []
    for node, mutated_node in random.Random(0).sample(mutations, min(limit, len(mutations))):
        description = (
            f"line {getattr(node, 'lineno', 0)}: `{_summarize_node(node)}` to `{_summarize_node(mutated_node)}`"
        )
        original_fields, node.__dict__ = node.__dict__, mutated_node.__dict__
        mutants.append((ast.unparse(tree), description))
        node.__dict__ = original_fields
    return mutants


def _find_expected_values(tests: ast.Module) -> list[str]:
    values = []
    for node in ast.walk(tests):
        if isinstance(node, ast.Compare) and not any(
            isinstance(child, ast.Name) for child in ast.walk(node.comparators[0])
        ):
            values.append(ast.unparse(node.comparators[0]))
    return values


def _iterate_mutable_nodes(node: ast.AST, is_in_function: bool = False) -> Iterator[ast.AST]:
    """Yield the nodes inside functions, except annotations and error reporting, which tests need not cover."""
    if isinstance(node, ast.Raise | ast.Assert):
        return
    if is_in_function:
        yield node
    if isinstance(node, FUNCTION_NODES):
        children, is_in_function = node.body, True
    else:
        children, is_in_function = ast.iter_child_nodes(node), is_in_function or isinstance(node, ast.Lambda)
    for child in children:
        if child is not getattr(node, "annotation", None):
            yield from _iterate_mutable_nodes(child, is_in_function)


def _mutate_node(node: ast.AST) -> Iterator[ast.AST]:
    """Yield mutated copies of `node`, each of the same type as `node`."""
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op):
            yield from (_copy_node(node, op=replacement()) for replacement in _OPERATOR_REPLACEMENTS.get(type(op), ()))
        case ast.Compare(ops=[op, *later_operators]):
            yield from (
                _copy_node(node, ops=[replacement(), *later_operators])
                for replacement in _OPERATOR_REPLACEMENTS[type(op)]
            )
        case ast.Constant(value=bool(value)):
            yield _copy_node(node, value=not value)
        case ast.Constant(value=int(value)) if value < 1000:  # a larger value is usually a bound or a modulus
            yield _copy_node(node, value=value + 1)
        case ast.Name(id=name, ctx=ast.Load()) if name in _FUNCTION_REPLACEMENTS:
            yield _copy_node(node, id=_FUNCTION_REPLACEMENTS[name])
        case ast.If() | ast.IfExp():
            yield _copy_node(node, test=ast.Constant(False))
        case ast.Return(value=ast.expr() as value) if not isinstance(value, ast.Constant):
            yield _copy_node(node, value=ast.Constant(None))


def _copy_node(node: ast.AST, **fields: object) -> ast.AST:
    mutated_node = copy.copy(node)
    vars(mutated_node).update(fields)
    return mutated_node


def _summarize_node(node: ast.AST) -> str:
    return ast.unparse(node).partition("\n")[0][:60]

"""Parses and analyzes model-written Python on the host, without executing it."""

import ast
import warnings

from ...schemas.text import MAX_SOLUTION_CHARS

MAX_DEPTH = 100  # copying and unparsing a tree recurse several frames for each level

FUNCTION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef)


def parse_python(source: str) -> ast.Module | None:
    """Return the syntax tree, or None if `source` is too long, too deeply nested or invalid in the host's Python."""
    if len(source) > MAX_SOLUTION_CHARS:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    nodes_at_depth: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH):
        nodes_at_depth = [child for node in nodes_at_depth for child in ast.iter_child_nodes(node)]
        if not nodes_at_depth:
            return tree
    return None


def find_bound_names(node: ast.AST) -> set[str]:
    """Return the names that `node` binds in its own scope."""
    if isinstance(node, (*FUNCTION_NODES, ast.ClassDef)):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name.partition(".")[0]}
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    if isinstance(node, ast.Lambda | ast.comprehension):
        return set()
    return {name for child in ast.iter_child_nodes(node) for name in find_bound_names(child)}


def find_free_names(node: ast.AST) -> set[str]:
    """Return the names that `node` reads and that no scope inside it binds."""
    read_names, bound_names = set[str](), set[str]()
    for child in ast.walk(node):
        if isinstance(child, ast.Name):
            (read_names if isinstance(child.ctx, ast.Load) else bound_names).add(child.id)
        elif isinstance(child, ast.arg):
            bound_names.add(child.arg)
        elif isinstance(child, (*FUNCTION_NODES, ast.ClassDef, ast.alias)):
            bound_names |= find_bound_names(child)
    return read_names - bound_names

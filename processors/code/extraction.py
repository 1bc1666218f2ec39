"""Assembles a response's final program from blocks that include drafts, mistakes and examples.

The choice is made from the text alone, before anything runs, so extra programs cannot increase the reward.
"""

import ast
import re
from collections.abc import Iterable

from ...schemas.contest import is_contest
from ..text.reasoning import strip_reasoning
from .blocks import DEFINITION, Block, Role, find_blocks
from .contest.extraction import extract_contest_program
from .syntax import FUNCTION_NODES, find_bound_names, find_free_names, parse_python

_DEFINITION_NODES = (*FUNCTION_NODES, ast.ClassDef)
_IMPORT_NODES = (ast.Import, ast.ImportFrom)
_EXAMPLE_NAMES = frozenset({"print", "input", "stdin", "unittest", "doctest", "pytest"})


def extract_program(response: str, tests: str = "") -> str | None:
    """Return the program without its usage examples, or None if `response` defines nothing.

    Blocks are joined in order, so a later definition replaces an earlier draft, unless the response presents it as a
    mistake or an aside.
    If `tests` is given, a block is omitted unless `tests` or the program use a name that it defines.
    """
    if is_contest(tests):
        return extract_contest_program(response)
    blocks = find_blocks((strip_reasoning(response) or "").replace("\r\n", "\n"))
    blocks = [
        Block(code, min(role, Role.ASIDE) if _is_excerpt(code, blocks[:index]) else role)
        for index, (code, role) in enumerate(blocks)
    ]
    defining_indexes = [index for index, block in enumerate(blocks) if DEFINITION.search(block.code)]
    if not defining_indexes:
        return None
    final_index = max(reversed(defining_indexes), key=lambda index: blocks[index].role)
    if parse_python(blocks[final_index].code) is None:
        # The sandbox's Python may be newer than the host's, so the sandbox decides whether the syntax is valid.
        return blocks[final_index].code.strip()
    trees = {
        index: tree
        for index, block in enumerate(blocks[: defining_indexes[-1] + 1])
        if (tree := parse_python(block.code)) and (index in defining_indexes or _is_preamble(tree))
    }
    selected_statements = _select_statements(blocks, trees, set(re.findall(r"\w+", tests)))
    parts = (
        _join_lines(blocks[index].code, trees[index], selected_statements[index])
        for index in sorted(selected_statements)
    )
    return "\n\n".join(filter(None, parts))


def _is_excerpt(code: str, earlier_blocks: list[Block]) -> bool:
    """Return whether `code` quotes the start of an earlier definition, as an explanation does."""
    lines = [line for line in code.strip().split("\n") if line.strip() not in ("...", "pass", "# ...")]
    excerpt = "\n".join(lines) + "\n"
    return any(block.code.partition(excerpt)[2].lstrip("\n").startswith((" ", "\t")) for block in earlier_blocks)


def _select_statements(
    blocks: list[Block], trees: dict[int, ast.Module], tested_names: set[str]
) -> dict[int, list[ast.stmt]]:
    """Return the statements to keep from each block: those that no block with a higher role replaces."""
    candidates: dict[int, list[ast.stmt]] = {}
    defined_names: set[str] = set()
    for role in sorted(Role, reverse=True):
        indexes = [index for index in trees if blocks[index].role is role]
        for index in indexes:
            statements = _remove_examples(trees[index].body)
            if defined_names & _find_all_bound_names(statements):
                statements = [node for node in statements if find_bound_names(node) - defined_names]
            candidates[index] = statements
        statements = [node for index in indexes for node in candidates[index] if not isinstance(node, _IMPORT_NODES)]
        defined_names |= _find_all_bound_names(statements)
    if not tested_names & defined_names:
        return candidates

    # A block that the program needs only for an import contributes only that import.
    provided_names = {
        index: _find_all_bound_names(node for node in statements if not isinstance(node, _IMPORT_NODES))
        for index, statements in candidates.items()
    }
    selected_statements = {index: candidates[index] for index in candidates if _is_preamble(trees[index])}
    needed_names = tested_names
    while new_indexes := [
        index for index in candidates if index not in selected_statements and provided_names[index] & needed_names
    ]:
        selected_statements |= {index: candidates[index] for index in new_indexes}
        needed_names = needed_names | {
            name for index in new_indexes for node in candidates[index] for name in _find_read_names(node)
        }
    missing_names = needed_names - _find_all_bound_names(
        node for nodes in selected_statements.values() for node in nodes
    )
    for index in candidates.keys() - selected_statements.keys():
        imports = (node for node in candidates[index] if isinstance(node, _IMPORT_NODES))
        selected_statements[index] = [node for node in imports if find_bound_names(node) & (missing_names | {"*"})]
    return selected_statements


def _find_all_bound_names(statements: Iterable[ast.stmt]) -> set[str]:
    return {name for statement in statements for name in find_bound_names(statement)}


def _is_preamble(tree: ast.Module) -> bool:
    """Return whether a block holds only imports and constants, which a later block may rely on."""
    return bool(tree.body) and all(
        isinstance(statement, _IMPORT_NODES)
        or (isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant | ast.BinOp))
        for statement in tree.body
    )


def _remove_examples(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Drop statements that print, read input, assert or discard a result, and those that depend on them."""
    functions = {node.name: node for node in statements if isinstance(node, FUNCTION_NODES)}
    example_names = _EXAMPLE_NAMES | {
        name for name, node in functions.items() if _find_read_names(node) & {"input", "stdin"}
    }
    stateless_names = functions.keys() - _find_stateful_names(statements, functions)
    kept_statements = []
    for statement in statements:
        is_definition = any(isinstance(node, _DEFINITION_NODES) for node in ast.walk(statement)) or (
            isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda)
        )
        is_discarded_call = (
            isinstance(statement, ast.Expr)
            and isinstance(statement.value, ast.Call)
            and find_free_names(statement) <= stateless_names
            and isinstance(statement.value.func, ast.Name)
        )
        has_assertion = any(isinstance(node, ast.Assert) for node in ast.walk(statement))
        if not is_definition and (has_assertion or is_discarded_call or _find_read_names(statement) & example_names):
            example_names |= find_bound_names(statement)
        else:
            kept_statements.append(statement)
            if not isinstance(statement, _DEFINITION_NODES):
                example_names -= find_bound_names(statement)
    return kept_statements


def _find_stateful_names(
    statements: list[ast.stmt], functions: dict[str, ast.FunctionDef | ast.AsyncFunctionDef]
) -> set[str]:
    """Return the top-level variables and classes, and the functions that could change their values."""
    names = _find_all_bound_names(
        node for node in statements if not isinstance(node, (*FUNCTION_NODES, *_IMPORT_NODES))
    )
    names.add("sys")  # as in sys.setrecursionlimit
    names |= {name for name, node in functions.items() if node.decorator_list}  # a call may fill a cache
    names |= {
        name for name, node in functions.items() if any(isinstance(child, ast.Global) for child in ast.walk(node))
    }
    functions_by_read_name: dict[str, list[str]] = {}
    for name, node in functions.items():
        for read_name in find_free_names(node):
            functions_by_read_name.setdefault(read_name, []).append(name)
    pending_names = list(names)
    while pending_names:
        new_names = set(functions_by_read_name.pop(pending_names.pop(), ())) - names
        names |= new_names
        pending_names += new_names
    return names


def _find_read_names(statement: ast.stmt) -> set[str]:
    """Return the variables and attributes that `statement` reads."""
    return {
        node.id if isinstance(node, ast.Name) else node.attr
        for node in ast.walk(statement)
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
    }


def _join_lines(code: str, tree: ast.Module, kept_statements: list[ast.stmt]) -> str:
    """Return `code` without the lines of the top-level statements that are not in `kept_statements`."""
    if not kept_statements:
        return ""
    dropped_lines = _find_line_indexes(tree.body) - _find_line_indexes(kept_statements)
    return "\n".join(line for index, line in enumerate(code.split("\n")) if index not in dropped_lines).strip()


def _find_line_indexes(statements: list[ast.stmt]) -> set[int]:
    indexes: set[int] = set()
    for node in statements:
        first_line = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        indexes.update(range(first_line - 1, node.end_lineno or node.lineno))
    return indexes

"""Decides which names a problem's tests take from the graded program, and which from a trusted source.

Tests are written to be appended to the reference program, so they may use its imports and its helpers as well as the
functions under test. A graded program needs to define only the functions under test.
"""

import ast
import builtins
from functools import lru_cache

from ...schemas.protocols import Suite
from .syntax import FUNCTION_NODES, find_bound_names, find_free_names, parse_python

_BUILTIN_NAMES = frozenset(vars(builtins))


@lru_cache(maxsize=256)  # a problem is graded once for each attempt
def build_suite(tests: str, reference: str = "", statement: str = "") -> Suite:
    """Return `tests` with the imports of `reference` that they use, and the helpers that `statement` gives in full."""
    tests_tree, reference_tree = parse_python(tests), parse_python(reference)
    if tests_tree is None:
        return Suite(tests)
    used_names, test_names = find_free_names(tests_tree), find_pytest_names(tests_tree)
    if not (reference_tree and reference_tree.body):
        # Tests that use only one name must be testing it, even if it shadows a built-in.
        shadowed_builtins = tuple(used_names & _BUILTIN_NAMES) if len(used_names) == 1 else ()
        return Suite(tests, shadowed_builtins=shadowed_builtins, test_names=test_names)

    imports = [node for node in reference_tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    defined_names = {name for node in reference_tree.body if node not in imports for name in find_bound_names(node)}
    helpers = _find_given_helpers(reference_tree, reference, statement, defined_names)
    prelude = []
    if used_names & defined_names - helpers.keys():  # otherwise an import or a helper is itself under test
        used_names |= {name for helper in helpers.values() for name in find_free_names(helper)}
        prelude += [line for node in imports for line in _select_imports(node, used_names - defined_names)]
        prelude += map(ast.unparse, helpers.values())
    return Suite(
        tests,
        prelude="\n".join(prelude),
        program_names=tuple(sorted(defined_names)),
        shadowed_builtins=tuple(sorted(defined_names & _BUILTIN_NAMES)),
        test_names=test_names,
    )


def find_pytest_names(tests: ast.Module) -> tuple[str, ...]:
    """Return the test functions and classes that pytest would collect, and that `tests` do not run themselves."""
    candidates = [
        node
        for node in tests.body
        if (isinstance(node, FUNCTION_NODES) and node.name.startswith("test"))
        or (isinstance(node, ast.ClassDef) and (node.name.startswith("Test") or _is_unittest_class(node)))
    ]
    nodes = list(ast.walk(tests)) if candidates else []
    called_names = {node.id for node in nodes if isinstance(node, ast.Name)}
    runs_unittest = any(isinstance(node, ast.Attribute) and ast.unparse(node) == "unittest.main" for node in nodes)
    base_names = {ast.unparse(base) for node in candidates for base in getattr(node, "bases", ())}
    names = (node.name for node in candidates if not (runs_unittest and _is_unittest_class(node)))
    return tuple(dict.fromkeys(name for name in names if name not in called_names - base_names))


def _is_unittest_class(node: ast.AST) -> bool:
    return isinstance(node, ast.ClassDef) and any(ast.unparse(base).endswith("TestCase") for base in node.bases)


@lru_cache(maxsize=256)
def has_dynamic_evaluation(suite: Suite) -> bool:
    """Return whether the tests run computed text as code, through which a program's output could forge a pass."""
    tree = parse_python(f"{suite.prelude}\n{suite.tests}")
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call)) if tree else ()
    for call in calls:
        match call:
            case ast.Call(args=[ast.Constant(), *_]):
                pass
            case ast.Call(func=ast.Name("eval" | "exec" | "sympify" | "parse_expr" as name)):
                if name not in suite.program_names:
                    return True
            case ast.Call(func=ast.Attribute(attr="sympify" | "parse_expr")):
                return True
    return False


def _find_given_helpers(
    tree: ast.Module, reference: str, statement: str, defined_names: set[str]
) -> dict[str, ast.FunctionDef]:
    """Return the reference's functions whose whole source is in `statement` and that use none of its variables."""
    definitions = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    variables = defined_names - {node.name for node in definitions}
    last_definitions = {node.name: node for node in definitions}  # a stub may precede its implementation
    return {
        name: node
        for name, node in last_definitions.items()
        if isinstance(node, ast.FunctionDef)
        and f"def {name}" in statement
        and (ast.get_source_segment(reference, node) or "") in statement
        and not find_free_names(node) & variables
        and not any(isinstance(child, ast.Global) for child in ast.walk(node))
    }


def _select_imports(node: ast.Import | ast.ImportFrom, names: set[str]) -> list[str]:
    """Return source that binds those of `names` that `node` would bind."""
    if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        candidates = sorted(names - _BUILTIN_NAMES)
        return [f"try: from {node.module} import {name}\nexcept ImportError: pass" for name in candidates]
    prefix = f"from {node.module} import" if isinstance(node, ast.ImportFrom) else "import"
    return [f"{prefix} {ast.unparse(alias)}" for alias in node.names if find_bound_names(alias) & names]

"""Build the statement, reference program and tests of a code row."""

import ast
import re
import sys
from collections.abc import Set
from typing import Any

from ...schemas.records import Cells
from ..code.suite import find_pytest_names
from .cells import parse_container, parse_python, read_text, read_texts
from .columns import Layout
from .errors import UnusableRowError
from .final_answers import has_boxed_answer

_CODE_FENCE = re.compile(r"```(?:python3?|py)?[ \t]*\n(.*?)```", re.DOTALL)
_PROGRAM = re.compile(r"^(?:def \w+\(|class \w+.*:$)", re.MULTILINE)
_ASSERTION = re.compile(r"\b(?:assert|raise|pytest\.fail)")
_STANDARD_INPUT = re.compile(r"input\(\)|sys\.stdin|open\(0\)|#include ?<")
_PYTEST_FEATURE = re.compile(r"\bpytest\b|^def (?:setup|teardown)_", re.MULTILINE)
_SOLUTION_IMPORT = re.compile(r"^from solution import (?:\*|\w+(?:, *\w+)*) *$", re.MULTILINE)
_SANDBOX_MODULES = sys.stdlib_module_names | {"sympy", "mpmath", "pytest"}


def is_program(text: str) -> bool:
    return "(" in text and ("def " in text or "class " in text) and bool(_PROGRAM.search(text))


def has_assertions(text: str) -> bool:
    return bool(_ASSERTION.search(text))


def read_tests(cell: Any) -> str:
    """Return the Python source in a tests cell."""
    return "" if isinstance(cell, dict) else "\n".join(read_texts(parse_container(cell)))


def check_not_code(cells: Cells, layout: Layout, answer: Any, solution: str) -> None:
    """Raise `UnusableRowError` if a row without assertions is a code problem, which must not become a maths seed."""
    if isinstance(answer, list):
        answer = "\n".join(item for item in answer if isinstance(item, str))
    text = (answer if isinstance(answer, str) else read_text(answer)).strip()
    text = text or solution or read_text(cells.get(layout.program))
    has_call = "(" in text
    if has_call and _STANDARD_INPUT.search(text):
        raise UnusableRowError("a code problem that reads standard input, but has no test cases")
    # A maths solution may run a program before it states its answer.
    is_code = has_call and (is_program(text) or "print(" in text or "```python" in text) and not has_boxed_answer(text)
    # In a file that mixes domains, a maths row has a null in the `io_tests` column.
    if is_code or cells.get(layout.io_tests) is not None or cells.get(layout.ability) == "code":
        raise UnusableRowError(
            "a code problem needs tests (assertions or cases); name their column with --tests-column"
        )


def check_imports(module: ast.Module, message_prefix: str, extra_modules: Set[str] = frozenset()) -> None:
    for node in module.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            if unsupported_modules := {name.partition(".")[0] for name in names} - _SANDBOX_MODULES - extra_modules:
                raise UnusableRowError(
                    f"{message_prefix} {min(unsupported_modules)}, which is not supported in the sandbox"
                )


def remove_code_fence(code: str) -> str:
    """Return the first code block of `code`, unless `code` is itself Python."""
    if "```" in code and (code.lstrip().startswith("```") or not parse_python(code)):
        return code_block[1] if (code_block := _CODE_FENCE.search(code)) else code
    return code


def build_code_problem(prompt: str, code: str, tests: str, entry_point: str) -> tuple[str, str, str]:
    """Return a statement that names the function, a complete program, and tests to append to the program."""
    if not code.strip():
        raise UnusableRowError("no reference program; select its column with --answer-column")
    code = remove_code_fence(code)
    is_stub = is_program(prompt) and parse_python(prompt) is not None
    # A stub is a prompt that is Python code. It has the signature, imports and functions that its solution needs.
    program = (prompt.rstrip() + "\n" + code if is_stub else code).strip() + "\n"
    if not (module := parse_python(program)):
        raise UnusableRowError("the reference program is not valid Python")
    check_imports(module, "the reference program imports")
    tests, example = _make_tests_runnable(tests, entry_point)
    if is_stub:
        return f"Complete this Python code.\n\n```python\n{prompt.strip()}\n```", program, tests
    return _append_example(prompt.strip(), program, example, entry_point), program, tests


def _make_tests_runnable(tests: str, entry_point: str) -> tuple[str, str]:
    """Return `tests` with a call to each uncalled test function, and the first top-level assertion."""
    tests = _SOLUTION_IMPORT.sub("", tests).strip()  # the program's names are already in scope
    if not (module := parse_python(tests)):
        raise UnusableRowError("the tests are not valid Python")
    check_imports(module, "the tests import", extra_modules={"solution"})
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    # Walking the tree takes longer than all other steps, so it is skipped where no name occurs twice.
    may_be_used = any(tests.count(node.name) > 1 for node in functions)
    used_names = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)} if may_be_used else set()
    test_functions = [node for node in functions if node.name.startswith("test") and node.name not in used_names]
    # The sandbox collects the tests that need pytest. The others are called here, so that they run under any runner.
    needs_pytest = bool(_PYTEST_FEATURE.search(tests)) or any(node.args.args for node in test_functions)
    calls = [] if needs_pytest else [f"{node.name}()" for node in test_functions]
    if "check" not in used_names and any(node.name == "check" for node in functions):
        if not entry_point.isidentifier():
            raise UnusableRowError(
                "the tests define check(), but no entry_point column names the function to pass to it"
            )
        calls.append(f"check({entry_point})")
    declaration_types = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Assign
    if not (calls or find_pytest_names(module)) and all(isinstance(node, declaration_types) for node in module.body):
        raise UnusableRowError(
            "the tests never run; use assertions, or functions or classes whose names start with test"
        )
    assertions = (ast.get_source_segment(tests, node) for node in module.body if isinstance(node, ast.Assert))
    return "\n\n\n".join([tests, *calls]) + "\n", next(assertions, None) or ""


def _append_example(prompt: str, program: str, example: str, entry_point: str) -> str:
    """Append the `example` assertion to `prompt`, or else the function signatures that `prompt` lacks."""
    if example:
        return prompt if example in prompt else f"{prompt}\n\nIt must pass this test:\n\n```python\n{example}\n```"
    name = re.escape(entry_point) if entry_point else r"\w+"
    signatures = [
        signature for signature in re.findall(rf"^def {name}\(.*:", program, re.MULTILINE) if signature not in prompt
    ]
    return "\n".join([prompt, "\nDefine:\n\n```python", *signatures, "```"]) if signatures else prompt

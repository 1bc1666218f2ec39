"""Lists the prefixes of a code solution that help, and that leave some of the logic to be written."""

import ast
import re
from bisect import bisect
from collections.abc import Iterator

from ....schemas.problem import Problem
from ...code.syntax import FUNCTION_NODES, parse_python
from ...text.reasoning import strip_solution_reasoning
from .steps import Cut, find_cuts

_CODE_BLOCK = re.compile(r"^```(?:python3?|py)?[ \t]*\n(.*?)^```", re.DOTALL | re.MULTILINE | re.IGNORECASE)
_DEFINITION_NODES = (*FUNCTION_NODES, ast.ClassDef)
_LOGIC_NODES = (ast.Call, ast.BinOp, ast.BoolOp, ast.Compare, ast.Subscript, ast.comprehension, ast.AugAssign)
_MIN_REMAINING_SHARE = 0.25  # of the logic nodes
_MIN_PROSE_WORDS = 7


def get_program_solution(problem: Problem) -> str:
    """Return the solution of a code problem. If it has no code block, the reference program follows it in one."""
    solution = strip_solution_reasoning(problem.solution or "").strip()
    if "```" not in solution:
        explanation = "" if parse_python(solution) else solution
        solution = f"{explanation}\n\n```python\n{problem.answer.strip()}\n```".lstrip()
    return re.sub(r"\r\n?", "\n", solution)  # the syntax tree counts each of these as a line break


def find_program_cuts(statement: str, solution: str, tests: str) -> Iterator[Cut]:
    """Yield the cuts in the explanation before the first code block, and then those between its statements."""
    block = _CODE_BLOCK.search(solution)
    if block is None or (tree := parse_python(block[1])) is None or "```" in solution[: block.start()]:
        return
    lines = block[1].split("\n")
    logic_lines = _find_logic_lines(tree, tests)
    explanation = solution[: block.start()]
    expressions = {lines[line_number - 1].strip().removeprefix("return ") for line_number in logic_lines}
    quotation_offsets = [offset for expression in expressions if (offset := explanation.find(expression)) >= 0]
    for cut in find_cuts(f"{explanation}```"):
        if cut.offset > min(quotation_offsets, default=len(explanation)):
            return
        if len(explanation[: cut.offset].split(maxsplit=_MIN_PROSE_WORDS)) >= _MIN_PROSE_WORDS:
            yield cut
    for line_number in () if quotation_offsets else _find_statement_ends(tree):
        remaining_count = len(logic_lines) - bisect(logic_lines, line_number)
        if not remaining_count or remaining_count < _MIN_REMAINING_SHARE * len(logic_lines):
            return
        if lines[line_number - 1].strip() not in statement:
            yield Cut(block.start(1) + len("\n".join(lines[:line_number]).rstrip()), "\n```")


def _find_logic_lines(tree: ast.Module, tests: str) -> list[int]:
    """Return, in order, the line of each operation up to the end of the last definition that `tests` uses.

    The code after that definition is usually an example, without which the program is still complete.
    """
    tested_names = set(re.findall(r"\w+", tests))
    tested_ends = [
        node.end_lineno or 0 for node in tree.body if isinstance(node, _DEFINITION_NODES) and node.name in tested_names
    ]
    lines = [
        node.iter.lineno if isinstance(node, ast.comprehension) else node.lineno
        for node in ast.walk(tree)
        if isinstance(node, _LOGIC_NODES) and not _is_print_call(node)
    ]
    return sorted(line for line in lines if line <= max(tested_ends, default=line))


def _is_print_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "print"


def _find_statement_ends(tree: ast.Module) -> list[int]:
    """Return, in order, the last line of each simple statement that is not an import or a docstring."""
    return sorted(
        {
            node.end_lineno
            for node in ast.walk(tree)
            if isinstance(node, ast.stmt)
            and node.end_lineno
            and not hasattr(node, "body")
            and not isinstance(node, ast.Import | ast.ImportFrom)
            and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        }
    )

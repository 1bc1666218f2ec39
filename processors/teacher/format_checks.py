"""Static checks on the text of a teacher's problem. They need no model and no sandbox."""

import ast
import re

from ...schemas.contest import is_contest
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Domain, Problem
from ...schemas.text import MAX_SOLUTION_CHARS, MAX_STATEMENT_CHARS
from ..code.syntax import parse_python

_MIN_STATEMENT_CHARS = 10
_MAX_ANSWER_CHARS = 200

# Each key completes the error message "the statement ...", and each value is the pattern that detects the error.
_STATEMENT_ERRORS = {
    "refers to a problem that the student never sees": r"\b(original|previous|earlier) (problem|question)\b",
    "contains a control character in place of a LaTeX command": r"[\x07\x08\x0b\x0c]",
}
_MATH_STATEMENT_ERRORS = _STATEMENT_ERRORS | {
    "contains its answer": r"\\boxed\{[^}]|^\W{0,4}(final answer|answer|solution)\W{0,2}:[ *]*\S",
    "asks for a proof": r"(^|[.,] )(prove|show) that\b",
    "refers to a figure": r"\b(figure|diagram|picture) (above|below|shown)\b|\bshown in the (figure|diagram)\b",
    "is multiple choice, so a guess could pass": r"(?-i:\(A\).{1,200}\(B\).{1,200}\(C\))",
}
_YES_OR_NO = re.compile(r"(\\text\{)?(yes|no|true|false)\W*", re.IGNORECASE)


def check_format(problem: Problem) -> Rejection | None:
    """Return a rejection for the first format error in `problem`, or None if it has none."""
    tests = "" if is_contest(problem.tests) else problem.tests or ""  # `build_tests` limits a contest's tests
    max_source_chars = max(map(len, (problem.answer, problem.program or "", tests)))
    if len(problem.statement) > MAX_STATEMENT_CHARS or max_source_chars > MAX_SOLUTION_CHARS:
        return Rejection(
            RejectionReason.TOO_LARGE,
            f"the statement exceeds {MAX_STATEMENT_CHARS:,} characters, "
            f"or the answer, program or tests exceed {MAX_SOLUTION_CHARS:,}",
        )
    if problem.domain == Domain.CODE:
        error = _find_statement_error(problem.statement, _STATEMENT_ERRORS) or _find_tests_error(problem)
    else:
        error = _find_statement_error(problem.statement, _MATH_STATEMENT_ERRORS) or _find_answer_error(problem.answer)
    return Rejection(RejectionReason.MALFORMED, error) if error else None


def _find_statement_error(statement: str, patterns: dict[str, str]) -> str | None:
    if len(statement) < _MIN_STATEMENT_CHARS:
        return f"the statement is shorter than {_MIN_STATEMENT_CHARS} characters"
    for description, pattern in patterns.items():
        if re.search(pattern, statement, re.IGNORECASE | re.MULTILINE | re.DOTALL):
            return f"the statement {description}"
    return None


def _find_answer_error(answer: str) -> str | None:
    if not 0 < len(answer) <= _MAX_ANSWER_CHARS or "\n\n" in answer:
        return f"the answer is not a single paragraph of 1 to {_MAX_ANSWER_CHARS} characters"
    if _YES_OR_NO.fullmatch(answer):
        return "the answer is yes or no, so a guess could pass"
    return None


def _find_tests_error(problem: Problem) -> str | None:
    if is_contest(problem.tests):
        return None
    reference, tests = parse_python(problem.answer), parse_python(problem.tests or "")
    if reference is None or tests is None:
        return None  # the sandbox may run another Python version, so it decides whether the syntax is valid
    used_names = {node.id for node in ast.walk(tests) if isinstance(node, ast.Name)}
    tested_names = used_names & _get_defined_names(reference)
    if not tested_names:
        return "the tests use no function or class that the reference program defines"
    if redefined_names := tested_names & _get_defined_names(tests):
        return f"the tests redefine {min(redefined_names)}, which they should test"
    if unmentioned_names := tested_names - set(re.findall(r"\w+", problem.statement)):
        return f"the tests call {min(unmentioned_names)}, which the statement does not mention"
    return None


def _get_defined_names(module: ast.Module) -> set[str]:
    return {node.name for node in module.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}

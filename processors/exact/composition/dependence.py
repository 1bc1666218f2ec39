"""Reads from a worked solution which givens its answer depends on."""

import re
from contextlib import suppress

from ..notation import NUMERAL, find_numbers, parse_numeral
from ..word_problems.arithmetic import Expression, Leaf, evaluate_tree, get_leaves, replace_leaves
from ..word_problems.solution_trace import trace_solution

_OPERATOR = r"(?:[-+*/x×÷·–]|\\(?:cdot|times|div))"
_UNIT_WORDS = r"(?:%| [A-Za-z]{2,}(?:[ /][A-Za-z]{2,}){0,2})?"
_CONSTANT = r"\(?(?:\\?\$)?(?:\.?\d[\d.,]*(?![\d.,]*[a-wyz])|\\[dt]?frac\{\d|\\sqrt\{?\d|\\pi)"
_OPERAND_BEFORE = re.compile(
    rf"(?<![\^_\d])(?<![\^_]\{{)\d+\}}?\)?{_UNIT_WORDS} ?{_OPERATOR} ?\(?(?:\\?\$)?\Z"
    r"|\\(?:[dt]?frac|d?binom)\{\d+\}\{\Z"
)
_OPERAND_AFTER = re.compile(rf"{_UNIT_WORDS} ?{_OPERATOR} ?{_CONSTANT}|\}}\{{\d+\}}|\^\{{?\d|!")
_RESULT_BEFORE = re.compile(r"[\d)}][^=\n]{0,12}= ?(?:\\?\$)?\Z")
_UNITS_IN_CALCULATION = re.compile(r"(?<=\d)(?:[ /][a-wyz][a-z]+){1,4}(?= ?[-+*/×÷=] ?\$?[\d.(])")
_COMPARISON = re.compile(r"\d%? ?[<>] ?\$?\d|\d (?:\w+ )?is (?:greater|larger|higher|smaller|lower|more|less) than")
_ALGEBRA = re.compile(r"[\\^]|\$[A-Za-z(]|\d\$")
_CONTEXT_CHARS = 40
_MAX_OFFSET = 60  # of the alternatives that are tried for a given
_MIN_ALTERNATIVE_COUNT = 3


def is_plain_arithmetic(solution: str) -> bool:
    """Return whether `solution` has no LaTeX or exponents, so that `trace_solution` can parse its calculations."""
    return _ALGEBRA.search(solution) is None


def remove_operand_units(solution: str) -> str:
    """Return `solution` with `3 bags * 8 = 24` rewritten as `3 * 8 = 24`."""
    return _UNITS_IN_CALCULATION.sub("", solution)


def find_needed_values(statement: str, solution: str, values: set[int]) -> set[int]:
    """Return those of `values` that `solution` computes with, except any that are irrelevant or can be deduced."""
    if _COMPARISON.search(solution):  # the answer does not depend on the operands of the rejected alternative
        return set()
    operands = {value for value in values if _is_operand(solution, value)}
    trace = trace_solution(statement, remove_operand_units(solution)) if operands else None
    if trace is None:
        return operands
    last_line = solution.rstrip().rpartition("\n")[2]
    if is_plain_arithmetic(solution) and trace.answer not in find_numbers(last_line):
        return set()  # the last calculation does not produce the answer, so `trace.tree` shows nothing about it
    # The trace omits calculations in LaTeX, so a value that it lacks may still be needed.
    untraced_values = operands - {leaf.value for leaf in get_leaves(trace.tree)} if "\\" in solution else set()
    return untraced_values | {value for value in operands if _has_alternatives(trace.tree, value)}


def _has_alternatives(tree: Expression, value: int) -> bool:
    """Return whether several other values of a given lead to other plausible results.

    A given can cancel, as the count does in `600 / 10 * 10`. Or it can be the only one with a positive integer result,
    as 3 is in `(495 - 40 * 3) / 75`, so that a solver can deduce it.
    """
    result = evaluate_tree(tree)
    candidates = (value + sign * offset for offset in range(1, _MAX_OFFSET + 1) for sign in (1, -1))
    alternative_results = set()
    for candidate in (candidate for candidate in candidates if candidate > 0):
        with suppress(ZeroDivisionError):
            other = evaluate_tree(_replace_value(tree, value, candidate))
            if other != result and other * result > 0 and (other.is_integer() or not result.is_integer()):
                alternative_results.add(other)
        if len(alternative_results) == _MIN_ALTERNATIVE_COUNT:
            return True
    return False


def _replace_value(tree: Expression, old_value: int, new_value: int) -> Expression:
    return replace_leaves(tree, lambda leaf: Leaf(new_value) if leaf.value == old_value else leaf)


def _is_operand(solution: str, value: int) -> bool:
    """Return whether `solution` combines `value` with another number before any calculation produces that value."""
    for numeral in NUMERAL.finditer(solution):
        if parse_numeral(numeral[0]) != value:
            continue
        before = solution[max(0, numeral.start() - _CONTEXT_CHARS) : numeral.start()]
        if before.endswith(("^", "^{", "_", "_{")) or re.match("[a-wyz]", solution[numeral.end() :][:1]):
            continue
        if _OPERAND_BEFORE.search(before) or _OPERAND_AFTER.match(solution, numeral.end()):
            return True
        if _RESULT_BEFORE.search(before):
            return False
    return False

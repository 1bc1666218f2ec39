"""Re-executes the arithmetic in a worked solution, and traces each operand to its source."""

import re
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

from .arithmetic import (
    Expression,
    Leaf,
    Number,
    Operation,
    evaluate_tree,
    get_leaves,
    iterate_operations,
    parse_expression,
    replace_leaves,
)
from .numerals import DIGITS_PATTERN, Numeral, NumeralKind, find_numerals, parse_digits

MAX_TEXT_CHARS = 3_000
MAX_LEAF_COUNT = 80
# A statement can imply these values without a calculation: a count of its people, or a calendar or unit constant.
_IMPLICIT_VALUES = {*range(8), 12, 24, 30, 52, 60, 100, 365, 1000}

# GSM8K's calculator annotation, such as <<6*14=84>>.
ANNOTATION = re.compile(r"<<([^<>=]*)=([^<>=]*)>>")
_TERM = rf"\(*\$?(?:{DIGITS_PATTERN})%?\)*"
_CALCULATION = re.compile(
    rf"<<([^<>=]{{1,200}})=([^<>=]{{1,30}})>>"
    rf"|(?=[\d($.])(?<![\w.,/$])({_TERM}(?: ?[-+*/x×÷–−] ?{_TERM}){{1,12}})"
    rf" ?= ?\$?({DIGITS_PATTERN})(?![\d/]|[.,]\d| ?[-+*×÷] ?\$?\d)",
    re.ASCII,
)
_TO_PYTHON_SYNTAX = str.maketrans({"x": "*", "×": "*", "÷": "/", "–": "-", "−": "-", "$": None, ",": None})
_PERCENTAGE = re.compile(r"([\d.]+)%")

# A constant is accepted as an operand only if the statement matches its pattern.
_CONSTANTS_BY_PATTERN: dict[re.Pattern[str], tuple[Number, ...]] = {
    re.compile(r"%|percent"): (100, Fraction(1, 100)),
    re.compile(r"\b(?:hour|minute|second)"): (60,),
    re.compile(r"\bweek"): (7,),
    re.compile(r"\b(?:year|annual)"): (12,),
    re.compile(r"^(?=.*\bhour)(?=.*\bday)"): (24,),
    re.compile(r"\blegs\b"): (2, 4),
    re.compile(r"\binch"): (12,),
    re.compile(r"\bcents?\b"): (100,),
    re.compile(r"\b(?:pairs?|both|round[ -]trip)\b"): (2,),
    re.compile(r"\bkilo"): (1000,),
}


@dataclass(frozen=True)
class SolutionTrace:
    """A solution as one expression tree. The leaf named `g3` is the given `numerals[3]` of the statement."""

    tree: Expression
    answer: Number
    numerals: list[Numeral]
    # Every operand is a numeral, an earlier result or an accepted constant, and every numeral and result is used.
    is_complete: bool
    # An estimate of the steps that `tree` lacks: unused results, plus operands that have no source.
    missing_step_count: int
    # The number of possible sources of each value. Only a value with exactly one is traced with certainty.
    source_counts: Counter[Number]


def strip_annotations(solution: str) -> str:
    return ANNOTATION.sub("", solution)


def parse_answer(answer: str) -> Number | None:
    """Return the number in an answer such as `1,200`, `$4.50` or `9 (apples)`."""
    match = re.fullmatch(rf"\$?({DIGITS_PATTERN})(?: \(?[a-zA-Z ]+\)?)?", answer.strip()[:60], re.ASCII)
    return parse_digits(match[1]) if match else None


def trace_solution(statement: str, solution: str) -> SolutionTrace | None:
    """Return the trace, or None if `solution` has no calculation, has a wrong annotation or exceeds a size limit."""
    if max(len(statement), len(solution)) > MAX_TEXT_CHARS or not (calculations := _find_calculations(solution)):
        return None
    numerals = find_numerals(statement)
    lowercase_statement = statement.lower()
    constants = {
        value
        for pattern, values in _CONSTANTS_BY_PATTERN.items()
        if pattern.search(lowercase_statement)
        for value in values
    }
    tracer = _OperandTracer(numerals, constants)
    for calculation, result in calculations:
        tree = replace_leaves(calculation, tracer.trace_operand)
        if len(get_leaves(tree)) > MAX_LEAF_COUNT:
            return None
        tracer.unused_results.append((result, tree))
    answer, tree = tracer.unused_results.pop()

    source_counts = Counter(value for numeral in numerals for value in set(numeral.operand_values))
    source_counts.update(constants)
    source_counts.update(evaluate_tree(operation) for operation in set(iterate_operations(tree)))
    used_values = {numerals[index].value for index in tracer.used_numeral_indexes}
    uses_all_numerals = all(numeral.value == 1 or numeral.value in used_values for numeral in numerals)
    is_complete = uses_all_numerals and not tracer.untraced_values and not tracer.unused_results
    untraced_count = sum(value > 1 for value in tracer.untraced_values - _IMPLICIT_VALUES)
    missing_step_count = len(tracer.unused_results) + untraced_count
    return SolutionTrace(tree, answer, numerals, is_complete, missing_step_count, source_counts)


def has_wrong_calculation(solution: str) -> bool:
    """Return whether the two sides of a calculation in `solution` differ, other than by a percent conversion."""
    for match in _CALCULATION.finditer(solution[:MAX_TEXT_CHARS]):
        if re.search(r"[-+*/x×÷–−\d)][ $]*\Z| of \Z", solution[max(0, match.start() - 4) : match.start()]):
            continue  # only the end of a longer expression matched
        sides = (match[1] or match[3], match[2] or match[4])
        left, right = (_evaluate_equation_side(_parse_equation_side(side)) for side in sides)
        if left is not None and right is not None and right not in (left, left * 100):
            return True
    return False


def _find_calculations(solution: str) -> list[tuple[Operation, Number]] | None:
    """Return the correct calculations in `solution` with their results, or None if an annotation is wrong."""
    calculations = []
    for match in _CALCULATION.finditer(solution):
        is_annotation = bool(match[1])
        left, right = _parse_equation_side(match[1] or match[3]), _parse_equation_side(match[2] or match[4])
        result = _evaluate_equation_side(left)
        if result is None or result != _evaluate_equation_side(right):
            if is_annotation:
                return None
        elif isinstance(left, Operation) and (left, result) not in calculations[-1:]:
            calculations.append((left, result))
    return calculations


def _parse_equation_side(text: str) -> Expression | None:
    text = text.translate(_TO_PYTHON_SYNTAX).replace("//", "/")  # an inexact floor division then fails to re-execute
    return parse_expression(_PERCENTAGE.sub(r"(\1/100)", text) if "%" in text else text)


def _evaluate_equation_side(tree: Expression | None) -> Number | None:
    if tree is None or any(leaf.name for leaf in get_leaves(tree)):
        return None
    try:
        return evaluate_tree(tree)
    except ZeroDivisionError:
        return None


class _OperandTracer:
    """Matches operands to their sources by value, preferring a source that has not been used yet."""

    def __init__(self, numerals: list[Numeral], constants: set[Number]) -> None:
        self._numerals, self._constants = numerals, constants
        self._used_results: list[tuple[Number, Expression]] = []
        self.unused_results: list[tuple[Number, Expression]] = []
        self.used_numeral_indexes: set[int] = set()
        self.untraced_values: set[Number] = set()

    def trace_operand(self, leaf: Leaf) -> Expression:
        """Return the subtree or the named leaf that is the source of `leaf`, or `leaf` itself if there is none."""
        for result in reversed(self.unused_results):
            if result[0] == leaf.value:
                self.unused_results.remove(result)
                self._used_results.append(result)
                return result[1]
        indexes = [index for index, numeral in enumerate(self._numerals) if leaf.value in numeral.operand_values]
        unused_indexes = [index for index in indexes if index not in self.used_numeral_indexes]
        earlier_trees = [tree for value, tree in self._used_results if value == leaf.value]
        if earlier_trees and not unused_indexes:
            return earlier_trees[-1]
        if indexes:
            index = (unused_indexes or indexes)[0]
            self.used_numeral_indexes.add(index)
            return Leaf(leaf.value, f"g{index}" if self._numerals[index].kind is NumeralKind.PLAIN else "")
        if leaf.value != 1 and leaf.value not in self._constants:
            self.untraced_values.add(leaf.value)
        return leaf

"""Decides whether the calculations in a solution solve its problem, or are incidental arithmetic."""

import re

from .arithmetic import get_leaves
from .numerals import find_numerals
from .seed_text import SeedText
from .solution_trace import ANNOTATION, SolutionTrace

# A LaTeX math delimiter. A dollar sign that is followed by a digit is excluded, because it may start a price.
_FORMULA = re.compile(r"(?<!\\)\$(?![ .]?\d)|\\[(\[]")
# Notation that numbers and the four arithmetic operators cannot express.
_NOTATION = re.compile(
    r"\\(?!(?:times|cdot|div|boxed|text)\b)[a-zA-Z]|\^|\w_[{\w]|\d!"
    r"|(?:\$|\\\()[\d\s(),=+*/-]*[a-zA-Z](?![a-zA-Z])[^$\n]{0,80}(?:\$(?!\d)|\\\))"
)
_PROSE = re.compile(r"[a-zA-Z]{2,} [a-zA-Z]{2,} [a-zA-Z]{2,}")


def is_solved_by_arithmetic(seed_text: SeedText) -> bool:
    """Return whether `seed_text.trace` solves the statement, so that a child may reuse its operations.

    Calculator annotations and bare formulas list the solution's steps explicitly. Calculations that are found
    in prose must account for the numbers of the statement and the solution, since any proof may end in `8 + 9 = 17`.
    """
    trace = seed_text.trace
    if trace is None:
        return False
    if ANNOTATION.search(seed_text.solution):
        return True
    text = f"{seed_text.statement}\n{seed_text.solution}"
    used_fraction = _compute_used_fraction(trace)
    if used_fraction == 0 or _NOTATION.search(text):
        return False
    if trace.is_complete or not _PROSE.search(seed_text.solution):
        return True
    if trace.missing_step_count or used_fraction < 0.5 or _FORMULA.search(text):
        return False
    known_values = {0, 1, *trace.source_counts, *(leaf.value for leaf in get_leaves(trace.tree))}
    return all(known_values.intersection(numeral.operand_values) for numeral in find_numerals(seed_text.solution))


def _compute_used_fraction(trace: SolutionTrace) -> float:
    """Return the fraction of the statement's distinct numbers that are operands.

    An unused 1 is ignored, because "one" is often a pronoun.
    """
    operands = {leaf.value for leaf in get_leaves(trace.tree)}
    is_used = {numeral.value: not operands.isdisjoint(numeral.operand_values) for numeral in trace.numerals}
    if is_used.get(1) is False:
        del is_used[1]
    return sum(is_used.values()) / max(1, len(is_used))

"""Comparison of equations and inequalities, and the rules for comparing an equation with a bare value."""

import re
from collections.abc import Callable

from ....schemas.outcomes import Verdict
from ..evaluation.equivalence import check_proportionality
from ..evaluation.time_budget import TimeBudget
from ..parsing.answer_types import Answer, Equation, Inequality, Quantity, Unparsed
from ..parsing.expression import Expression, build_difference, get_variables, replace_subtrees
from ..question import Question
from ..verdicts import CORRECT, WRONG, combine_all, combine_any
from .quantities import compare_values

_FUNCTION_LABEL = re.compile(r"(.+)\(([a-z])\)")
_NUMBERED_SOLUTION = re.compile(r"([xyz])_\d")


def is_label_optional(reference: Equation, question: Question) -> bool:
    """Return whether the right side alone answers `question`: `5` matches `x = 5`, unless that is a line's equation."""
    is_line_equation = _is_constant(reference.right) and question.matches_request(
        r"(?:the|an) equations? (?:of|for)|asymptote"
    )
    return (reference.is_named and not is_line_equation) or _is_constant(reference.left)


def is_result_equation(answer: Equation, question: Question) -> bool:
    """Return whether the left side is the requested quantity, or a calculation whose result is the right side."""
    label = answer.label
    if answer.is_named:
        return len(label) > 1 or question.target_variable in (None, label) or not question.uses_variable(label)
    if _is_constant(answer.left) or isinstance(answer.left, Unparsed):
        return True
    return re.search(re.escape(label) + r"(?![=+*/^\d-])", question.compact_text) is not None


def compare_equations(
    reference: Equation,
    answer: Equation,
    comparator: Callable[[Answer, Answer], Verdict],
    question: Question,
    budget: TimeBudget,
) -> Verdict:
    """Compare two equations by their right sides, or else as equivalent equations. `comparator` compares two sides."""
    verdict = WRONG
    if reference.is_named and (
        not _are_conflicting_labels(reference.label, answer.label) if answer.is_named else _is_constant(answer.left)
    ):
        verdict = comparator(reference.right, _rename_argument(reference, answer))
    if verdict is CORRECT:
        return verdict
    expected, actual = _subtract_sides(reference), _subtract_sides(answer)
    if expected is None or actual is None:
        side_verdicts = (comparator(reference.left, answer.left), comparator(reference.right, answer.right))
        return verdict if reference.is_named and answer.is_named else combine_all(side_verdicts)
    # If the reference is a solution such as `x = 4`, accept `4 = x`, but not the equivalent unsolved equation `2x = 8`.
    is_solution = _is_constant(reference.right) and not question.matches_text("equation of")
    if reference.is_named and (is_solution or question.matches_text("solve|slope.intercept|in terms of")):
        swapped_verdicts = (comparator(reference.left, answer.right), comparator(reference.right, answer.left))
        return combine_any([verdict, combine_all(swapped_verdicts)])
    return combine_any([verdict, check_proportionality(expected, actual, budget)])


def compare_inequalities(reference: Inequality, answer: Inequality, question: Question, budget: TimeBudget) -> Verdict:
    """Compare two inequalities term by term, or else as equivalent inequalities."""
    if reference.signs != answer.signs:
        return WRONG
    term_pairs = zip(reference.terms, answer.terms, strict=True)
    verdict = combine_all(compare_values(expected, actual, question, budget) for expected, actual in term_pairs)
    if verdict is CORRECT or len(reference.terms) > 2:
        return verdict
    expected, actual = build_difference(*reference.terms), build_difference(*answer.terms)
    if len(get_variables(expected)) == 1 and any(isinstance(term, str) for term in reference.terms):
        return WRONG  # the reference is solved for its variable, so an equivalent unsolved form is not accepted
    return check_proportionality(expected, actual, budget, require_same_sign=reference.signs != "≠")


def _is_constant(answer: Answer) -> bool:
    return isinstance(answer, Quantity) and not get_variables(answer.value)


def _subtract_sides(equation: Equation) -> Expression | None:
    """Return the left side minus the right side, or None unless both are expressions without a unit."""
    match equation.left, equation.right:
        case Quantity(left, None), Quantity(right, None):
            return build_difference(left, right)
    return None


def _are_conflicting_labels(expected: str, actual: str) -> bool:
    """Return whether two labels name different quantities. `y` and `f(x)` do not conflict, nor do `Area` and `A`."""
    expected, actual = (_NUMBERED_SOLUTION.sub(r"\1", re.sub("[{}]", "", label)) for label in (expected, actual))
    expected_function, actual_function = _FUNCTION_LABEL.fullmatch(expected), _FUNCTION_LABEL.fullmatch(actual)
    if expected_function or actual_function:
        return bool(expected_function and actual_function and expected_function[1] != actual_function[1])
    both_words_or_both_symbols = (len(expected) > 3) == (len(actual) > 3)
    return both_words_or_both_symbols and not (expected.startswith(actual) or actual.startswith(expected))


def _rename_argument(reference: Equation, answer: Equation) -> Answer:
    """Return the right side of `answer` in the reference's variable: `2n` for `f(m) = 2m`, given `f(n)`."""
    expected, actual = _FUNCTION_LABEL.fullmatch(reference.label), _FUNCTION_LABEL.fullmatch(answer.label)
    if expected and actual and isinstance(answer.right, Quantity) and expected[2] != actual[2]:
        return Quantity(replace_subtrees(answer.right.value, {actual[2]: expected[2], expected[2]: actual[2]}))
    return answer.right

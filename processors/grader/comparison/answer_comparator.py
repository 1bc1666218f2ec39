"""Recursive comparison of two parsed answers, dispatched on their types."""

from collections.abc import Sequence

from ....schemas.outcomes import Verdict
from ..answer_order import get_requested_names, requires_order
from ..evaluation.time_budget import TimeBudget
from ..parsing.answer_types import (
    Answer,
    AnswerList,
    Bracketed,
    ClockTime,
    Equation,
    Inequality,
    Matrix,
    Quantity,
    RadixNumeral,
    Ratio,
    Unparsed,
    Words,
)
from ..parsing.expression import IMAGINARY, Node, build_product, get_variables
from ..question import Question
from ..verdicts import CORRECT, UNKNOWN, WRONG, combine_all, combine_any, to_verdict
from .labelled_values import get_variable_labels, sort_by_label
from .quantities import compare_quantities
from .radix_numerals import compare_radix_numerals
from .real_sets import compare_real_sets, has_set_relation
from .relations import compare_equations, compare_inequalities, is_label_optional, is_result_equation
from .times_and_ratios import compare_times_or_ratios
from .words import compare_words

_YES_OR_NO = (Words(("yes",)), Words(("no",)))
_REQUESTS_TUPLE = r"ordered|coordinates|\bpoint|vector|vertex|system|\([a-z], ?[a-z]\)"


class AnswerComparator:
    """Compares parsed answers to one question within one time budget."""

    def __init__(self, question: Question, budget: TimeBudget) -> None:
        self._question, self._budget = question, budget

    def compare_answers(self, reference: Answer, answer: Answer) -> Verdict:
        """Compare `answer` with `reference`. Raise `BudgetExceededError` if the time budget is exhausted."""
        question, budget = self._question, self._budget
        budget.check_deadline()
        if reference == answer:
            return CORRECT
        if has_set_relation(reference) or has_set_relation(answer):
            verdict = compare_real_sets(reference, answer, budget)
            if verdict is not None:
                return verdict
        match reference, answer:
            case Quantity(), Quantity():
                return compare_quantities(reference, answer, question, budget)
            case (Unparsed(), _) | (_, Unparsed()):
                return UNKNOWN
            case Equation(), Equation():
                return compare_equations(reference, answer, self.compare_answers, question, budget)
            case Equation(right=right), _ if _can_match_right_side(reference, answer):
                return self.compare_answers(right, answer) if is_label_optional(reference, question) else WRONG
            case _, Equation(right=right) if _can_match_right_side(answer, reference):
                return self.compare_answers(reference, right) if is_result_equation(answer, question) else WRONG
            case (AnswerList(), _) | (_, AnswerList()):
                return self._compare_lists(reference, answer)
            case (Words(), _) | (_, Words()):
                return compare_words(reference, answer, question)
            case (ClockTime() | Ratio(), _) | (_, ClockTime() | Ratio()):
                return compare_times_or_ratios(reference, answer, question, budget)
            case (RadixNumeral(), _) | (_, RadixNumeral()):
                return compare_radix_numerals(reference, answer, question)
            case Inequality(), Inequality():
                return compare_inequalities(reference, answer, question, budget)
            case Bracketed() | Matrix(), Bracketed() | Matrix():
                return self._compare_arrays(reference, answer)
            case Bracketed() | Matrix(), Quantity(value) if get_variables(value) & {"j", "k"}:
                return self.compare_answers(_convert_to_unit_vectors(reference), answer)
        return WRONG

    def _compare_ordered(self, expected: Sequence[Answer], actual: Sequence[Answer]) -> Verdict:
        return combine_all(map(self.compare_answers, expected, actual)) if len(expected) == len(actual) else WRONG

    def _compare_unordered(self, expected: Sequence[Answer], actual: Sequence[Answer]) -> Verdict:
        if len(expected) != len(actual):
            return WRONG
        unmatched_items, result = list(actual), CORRECT
        for item in expected:
            if item in unmatched_items:
                unmatched_items.remove(item)
                continue
            verdicts = []
            for candidate in unmatched_items:
                verdicts.append(self.compare_answers(item, candidate))
                if verdicts[-1] is CORRECT:
                    unmatched_items.remove(candidate)
                    break
            result = combine_all([result, combine_any(verdicts)])
            if result is WRONG:
                break
        return result

    def _compare_lists(self, reference: Answer, answer: Answer) -> Verdict:
        """Compare two answers, at least one of which is an `AnswerList`."""
        question = self._question
        if isinstance(reference, Bracketed | Matrix) or isinstance(answer, Bracketed | Matrix):
            verdict = self._compare_list_with_tuple(reference, answer)
            if verdict is not None:
                return verdict
        if isinstance(reference, Words) or isinstance(answer, Words):
            return _compare_list_with_words(reference, answer)
        expected, actual = _get_items(reference), _get_items(answer)
        if len(expected) == 1 and actual:
            # Of `x = 8, y = 3`, only the requested variable is compared. Otherwise each item must equal the reference.
            target_items = [
                item for item in actual if isinstance(item, Equation) and item.label == question.target_variable
            ]
            items = target_items if target_items and get_variable_labels(actual, question) else actual
            return combine_all(self.compare_answers(expected[0], item) for item in items)
        expected_labels, actual_labels = get_variable_labels(expected, question), get_variable_labels(actual, question)
        if bool(expected_labels) != bool(actual_labels) and not (_is_set(reference) or _is_set(answer)):
            return combine_any([self._compare_ordered(expected, actual), self._compare_sorted(expected, actual)])
        if expected_labels and set(expected_labels) == set(actual_labels):
            return self._compare_ordered(expected, [actual[actual_labels.index(label)] for label in expected_labels])
        is_unordered = isinstance(reference, AnswerList) and reference.kind in ("set", "or")
        if len(expected) > 1 and not is_unordered and self._is_order_significant(expected):
            return self._compare_sorted(expected, actual)
        if _is_set(reference) and _is_set(answer):
            expected, actual = tuple(dict.fromkeys(expected)), tuple(dict.fromkeys(actual))
        return self._compare_unordered(expected, actual)

    def _compare_sorted(self, expected: tuple[Answer, ...], actual: tuple[Answer, ...]) -> Verdict:
        return self._compare_ordered(sort_by_label(expected, self._question), sort_by_label(actual, self._question))

    def _compare_list_with_tuple(self, reference: Answer, answer: Answer) -> Verdict | None:
        """Compare a list such as `x = 8, y = 3` with a tuple such as `(8, 3)`. Return None for a list of tuples."""
        question = self._question
        answer_list, array = (reference, answer) if isinstance(reference, AnswerList) else (answer, reference)
        items, entries = sort_by_label(_get_items(answer_list), question, in_tuple=True), _get_vector_entries(array)
        if any(isinstance(item.right if isinstance(item, Equation) else item, Bracketed | Matrix) for item in items):
            return None
        labels = get_variable_labels(items, question, in_tuple=True)
        if entries is None or _is_set(answer_list):
            return WRONG
        if isinstance(array, Bracketed) and array.brackets == "[]" and len(items) == 2 and not labels:
            return WRONG
        expected, actual = (items, entries) if answer_list is reference else (entries, items)
        verdict = self._compare_ordered(expected, actual)
        # Without other evidence, a pair in parentheses may be an interval.
        is_tuple = labels or len(items) > 2 or question.matches_text(_REQUESTS_TUPLE) or requires_order(question)
        return verdict if is_tuple or verdict is WRONG else UNKNOWN

    def _is_order_significant(self, items: tuple[Answer, ...]) -> bool:
        """Return whether the question fixes the order of `items`."""
        names = get_requested_names(self._question)
        # In a list of tuples, the named values are the components of each solution and do not order the list.
        if any(isinstance(item, Bracketed) for item in items) and len(names) != len(items):
            return self._question.matches_request("order\\b") and requires_order(self._question)
        return requires_order(self._question) and len(names) in (0, len(items))

    def _compare_arrays(self, reference: Bracketed | Matrix, answer: Bracketed | Matrix) -> Verdict:
        if isinstance(reference, Bracketed) and isinstance(answer, Bracketed):
            are_vectors = len(reference.items) > 2 or "⟨⟩" in (reference.brackets, answer.brackets)
            is_same_kind = reference.brackets == answer.brackets or are_vectors or self._question.matches_text("vector")
            return self._compare_ordered(reference.items, answer.items) if is_same_kind else WRONG
        expected, actual = _get_vector_entries(reference), _get_vector_entries(answer)
        if expected and actual and type(reference) is not type(answer):
            return self._compare_ordered(expected, actual)
        expected_rows, actual_rows = _get_rows(reference), _get_rows(answer)
        if len(expected_rows) != len(actual_rows):
            return WRONG
        return combine_all(map(self._compare_ordered, expected_rows, actual_rows))


def _can_match_right_side(equation: Equation, other: Answer) -> bool:
    """Return False if `other` is a list and the right side is a single value: `equation` is then one list item."""
    return not isinstance(other, AnswerList) or isinstance(equation.right, AnswerList | Bracketed)


def _compare_list_with_words(reference: Answer, answer: Answer) -> Verdict:
    expected, actual = _get_items(reference), _get_items(answer)
    if reference in _YES_OR_NO and isinstance(answer, AnswerList) and any(item in _YES_OR_NO for item in actual[:1]):
        # "Yes, it is" parses as a list, but is a single answer.
        is_single_answer = answer.kind == "comma" and not any(item in _YES_OR_NO for item in actual[1:])
        return to_verdict(is_single_answer and actual[0] == reference)
    items = actual if reference in _YES_OR_NO else expected
    has_sentence = any(isinstance(item, Words) and len(item.words) > 2 for item in items)
    return UNKNOWN if has_sentence else WRONG


def _get_items(answer: Answer) -> tuple[Answer, ...]:
    return answer.items if isinstance(answer, AnswerList) else (answer,)


def _is_set(answer: Answer) -> bool:
    return isinstance(answer, AnswerList) and answer.kind == "set"


def _get_vector_entries(answer: Answer) -> tuple[Answer, ...] | None:
    """Return the entries of a flat tuple or of a matrix with one row or column, else None."""
    if isinstance(answer, Bracketed):
        is_flat = not any(isinstance(item, Bracketed) for item in answer.items)
        return answer.items if is_flat and answer.brackets in ("()", "[]", "⟨⟩") else None
    if isinstance(answer, Matrix) and (len(answer.rows) == 1 or all(len(row) == 1 for row in answer.rows)):
        return tuple(cell for row in answer.rows for cell in row)
    return None


def _get_rows(answer: Bracketed | Matrix) -> tuple[tuple[Answer, ...], ...]:
    if isinstance(answer, Matrix):
        return answer.rows
    return tuple(row.items if isinstance(row, Bracketed) else (row,) for row in answer.items)


def _convert_to_unit_vectors(answer: Bracketed | Matrix) -> Answer:
    """Convert `(4, -1, 9)` to `4i - j + 9k`."""
    values = [entry.value for entry in _get_vector_entries(answer) or () if isinstance(entry, Quantity)]
    if len(values) not in (2, 3):
        return Unparsed("")
    return Quantity(Node("add", tuple(map(build_product, values, (IMAGINARY, "j", "k")))))

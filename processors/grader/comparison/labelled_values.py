"""Lists whose items are labelled with a variable or a name, such as `y = 3, x = 8`."""

import re

from ..answer_order import find_label_order
from ..parsing.answer_types import Answer, Equation
from ..question import Question

_VARIABLE = re.compile(r"[^\W\d](?:_\w+|\d|\(\w+\))?")
_REQUESTS_SEVERAL_SOLUTIONS = r"\broots|zeros|inequalit|interval|range|[<>≤≥]"


def get_variable_labels(items: tuple[Answer, ...], question: Question, in_tuple: bool = False) -> list[str]:
    """Return the variable of each item if every item assigns a different one, else an empty list.

    `in_tuple` means that `items` are compared with a tuple, so that `x_1, x_2` are likely its components.
    """
    labels = [re.sub("[{}]", "", item.label) for item in items if isinstance(item, Equation) and item.is_named]
    if not len(set(labels)) == len(items) > 1 or not all(map(_VARIABLE.fullmatch, labels)):
        return []
    if not all(re.fullmatch(rf"{labels[0][0]}_?\d", label) for label in labels):
        return labels
    # `x_1, x_2` may be two variables, or may only enumerate the solutions for `x`.
    is_in_question = labels[0] in re.sub("[{}]", "", question.compact_text)
    is_enumeration = question.matches_text(_REQUESTS_SEVERAL_SOLUTIONS) or not (is_in_question or in_tuple)
    return [] if is_enumeration else labels


def sort_by_label(items: tuple[Answer, ...], question: Question, in_tuple: bool = False) -> tuple[Answer, ...]:
    """Sort labelled `items` in the order in which `question` lists the labels, or else alphabetically."""
    labels = [item.label for item in items if isinstance(item, Equation)]
    if len(labels) == len(items) and (indexes := find_label_order(labels, question)):
        return tuple(items[index] for index in indexes)
    variables = get_variable_labels(items, question, in_tuple)
    if not variables:
        return items
    groups = re.findall(r"\(([^()]+)\)", re.sub("[{}]", "", question.compact_text))
    tuples = (group.split(",") for group in groups)
    order = next((components for components in tuples if sorted(components) == sorted(variables)), None)
    if order is None:
        letters = {variable if "(" in variable else variable[0] for variable in variables}
        is_alphabetical = len(letters) == 1 or letters <= set("xyz") or letters <= set("abcd")
        order = sorted(variables, key=lambda variable: (len(variable), variable)) if is_alphabetical else variables
    return tuple(items[variables.index(variable)] for variable in order)

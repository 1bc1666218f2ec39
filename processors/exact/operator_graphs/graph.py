"""A problem as a tree of operators, with its value, its difficulty and the rules that make it valid.

A *given* is an integer that the statement provides. An *object* is a structured value, such as a triangle, that a
*builder* operator returns. A *question* is an operator that returns a number, together with the builders of its object
argument, if any. A *link* passes the answer of one question to another as an argument.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from .operators import DomainError, IntegerParameter, Operator, ParameterType, Step
from .relations import LINK_SOURCES, LINKED_PARAMETER
from .values import SquareRoot, simplify_fraction

MAX_QUESTIONS = 2
MAX_ANSWER = 1_000_000
MAX_DENOMINATOR = 5_000
MAX_SIZE_COST = 0.2  # the difficulty that the largest numbers add to a question, relative to the smallest
MAX_LINK_COST = 0.6  # a linked question lengthens the solution, but adds little depth of reasoning

type Path = tuple[int, ...]  # argument indexes, from the root down


class Node(NamedTuple):
    """An operator applied to its arguments, with the result."""

    operator: Operator
    arguments: tuple[Node | int, ...]
    step: Step

    @property
    def value(self) -> Any:
        return self.step.value


def get_value(argument: Node | int) -> Any:
    """Return the result of `argument` if it is a node, and otherwise `argument` itself."""
    return argument.step.value if isinstance(argument, Node) else argument


def run_operator(operator: Operator, values: Sequence[Any]) -> Step:
    step = operator.compute(*values)
    step.value = simplify_fraction(step.value)
    return step


def is_compatible(parameter: ParameterType, argument: Node | int) -> bool:
    """Return whether `argument` has the type and range that `parameter` requires."""
    if not isinstance(parameter, IntegerParameter):
        return isinstance(get_value(argument), parameter)
    if isinstance(argument, Node) and (parameter.is_literal or argument.operator.unit):
        return False
    return parameter.accepts_value(get_value(argument))


def apply_operator(operator: Operator, arguments: Sequence[Node | int]) -> Node | None:
    """Return the node, or None if `arguments` are incompatible, outside the domain of `operator` or unsuitable."""
    parameters = operator.parameter_types
    if len(arguments) != len(parameters) or not all(map(is_compatible, parameters, arguments, strict=False)):
        return None
    try:
        step = run_operator(operator, [get_value(argument) for argument in arguments])
    except DomainError:
        return None
    return Node(operator, tuple(arguments), step) if step.is_suitable else None


def walk_nodes(node: Node, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """Yield each node with its path, in preorder."""
    yield path, node
    for index, argument in enumerate(node.arguments):
        if isinstance(argument, Node):
            yield from walk_nodes(argument, (*path, index))


def walk_integer_arguments(root: Node) -> Iterator[tuple[Path, IntegerParameter, Node | int]]:
    """Yield each integer parameter with its path and its argument, which is a number or a linked question."""
    for path, node in walk_nodes(root):
        for index, parameter in enumerate(node.operator.parameter_types):
            if isinstance(parameter, IntegerParameter):
                yield (*path, index), parameter, node.arguments[index]


def get_stated_numbers(root: Node) -> list[int]:
    return [argument for _, node in walk_nodes(root) for argument in node.arguments if isinstance(argument, int)]


def get_questions(root: Node) -> list[Node]:
    return [node for _, node in walk_nodes(root) if not node.operator.object_type]


def replace_argument(root: Node, path: Path, replacement: Node | int) -> Node | None:
    """Return the tree with `replacement` at `path`, or None if an operator above `path` rejects the new value."""
    if not path:
        return replacement if isinstance(replacement, Node) else None
    arguments = list(root.arguments)
    index, subpath = path[0], path[1:]
    subtree = arguments[index]
    argument = replace_argument(subtree, subpath, replacement) if subpath and isinstance(subtree, Node) else replacement
    if argument is None:
        return None
    arguments[index] = argument
    return apply_operator(root.operator, arguments)


def recompute_with(node: Node, path: Path, value: Any) -> Node:
    """Return the tree with `value` at `path`, without checking ranges or suitability. Operator errors propagate."""
    arguments = list(node.arguments)
    index, subpath = path[0], path[1:]
    subtree = arguments[index]
    arguments[index] = recompute_with(subtree, subpath, value) if subpath and isinstance(subtree, Node) else value
    step = run_operator(node.operator, [get_value(argument) for argument in arguments])
    return Node(node.operator, tuple(arguments), step)


def compute_difficulty(root: Node) -> float:
    """Return the cost of the hardest question, plus less than `MAX_LINK_COST` for each other question."""
    *other_costs, max_cost = sorted(map(_compute_question_cost, get_questions(root)))
    return max_cost + sum(MAX_LINK_COST * cost / (1 + cost) for cost in other_costs)


def _compute_question_cost(question: Node) -> float:
    nodes = [question]
    while isinstance(first_argument := nodes[-1].arguments[0], Node) and first_argument.operator.object_type:
        nodes.append(first_argument)
    sizes = [
        parameter.compute_relative_size(get_value(argument))
        for node in nodes
        for parameter, argument in zip(node.operator.parameter_types, node.arguments, strict=True)
        if isinstance(parameter, IntegerParameter)
    ]
    return sum(node.operator.cost for node in nodes) + MAX_SIZE_COST * sum(sizes) / len(sizes)


def is_valid_problem(root: Node) -> bool:
    """Return whether the answer is within the size limits, no result equals a given, and any link is valid."""
    questions = get_questions(root)
    if root.operator.object_type or len(questions) > MAX_QUESTIONS or not _is_answer_in_range(root.value):
        return False
    stated_numbers = get_stated_numbers(root)
    if any(question.value in stated_numbers for question in questions):
        return False
    return len(questions) == 1 or _is_valid_link(*questions)


def _is_answer_in_range(value: int | Fraction | SquareRoot) -> bool:
    number = value.square if isinstance(value, SquareRoot) else value
    return 0 < abs(number.numerator) < MAX_ANSWER and number.denominator < MAX_DENOMINATOR


def get_link_path(operator: Operator) -> Path:
    """Return the path of the argument of `operator` that may be the answer of another question."""
    return (operator.parameter_names.index(LINKED_PARAMETER),)


def _is_valid_link(question: Node, source: Node) -> bool:
    """Return whether `LINK_SOURCES` allows the link, and an off-by-one error in `source` would change the answer."""
    if source.operator not in LINK_SOURCES.get(question.operator, ()) or source.value == question.value:
        return False
    path = get_link_path(question.operator)
    if question.arguments[path[0]] is not source:
        return False
    return recompute_with(question, path, source.value + 1).value != question.value

"""Random sampling of operator arguments, questions and links.

`scale` runs from 0 to 1, and sets the largest number that is sampled from each parameter's range, on a logarithmic
scale.
"""

import math
from collections.abc import Mapping
from functools import cache
from random import Random
from typing import NamedTuple

from ....schemas.problem import Subject
from .graph import (
    MAX_SIZE_COST,
    Node,
    apply_operator,
    compute_difficulty,
    get_link_path,
    is_compatible,
    is_valid_problem,
    replace_argument,
)
from .operators import IntegerParameter, Operator, ParameterType
from .relations import LINK_SOURCES, LINKED_PARAMETER
from .subjects import OPERATORS

MAX_ATTEMPTS = 60
MAX_LINK_ATTEMPTS = 4
# Difficulties within this logarithmic distance of a target count as equally close, which keeps the samples varied.
LOG_DIFFICULTY_TOLERANCE = 0.25


class QuestionType(NamedTuple):
    """A question without numbers: an operator, and the operator that builds its object argument, if any."""

    operator: Operator
    builder: Operator | None
    cost: float


@cache
def get_builders(object_type: type) -> list[Operator]:
    """Return the operators that build an `object_type`, in order of increasing cost."""
    builders = (operator for operator in OPERATORS.values() if operator.object_type is object_type)
    return sorted(builders, key=lambda builder: builder.cost)


@cache
def get_question_types(subject: Subject) -> list[QuestionType]:
    question_types = []
    for operator in OPERATORS.values():
        if operator.subject is subject and not operator.object_type:
            first_type = operator.parameter_types[0]
            for builder in get_builders(first_type) if isinstance(first_type, type) else [None]:
                cost = operator.cost + (builder.cost if builder else 0) + MAX_SIZE_COST / 2
                question_types.append(QuestionType(operator, builder, cost))
    return question_types


def sample_node(
    operator: Operator, rng: Random, scale: float, preferred_arguments: Mapping[str, Node | int]
) -> Node | None:
    """Return `operator` applied to random arguments, or None if no attempt gives suitable ones.

    `preferred_arguments` maps parameter names to arguments that are used, if compatible, instead of random ones. After
    repeated failures, its integers are discarded and only its nodes are kept.
    """
    fixed_arguments = {
        name: preferred_arguments[name]
        for name, parameter_type in zip(operator.parameter_names, operator.parameter_types, strict=True)
        if name in preferred_arguments and is_compatible(parameter_type, preferred_arguments[name])
    }
    for attempt in range(MAX_ATTEMPTS):
        if attempt == MAX_ATTEMPTS // 6:
            fixed_arguments = {name: value for name, value in fixed_arguments.items() if isinstance(value, Node)}
        attempt_scale = scale + (1 - scale) * attempt / MAX_ATTEMPTS
        if operator.examples:
            arguments = operator.examples[int(rng.random() * attempt_scale * len(operator.examples))]
        else:
            arguments = [
                fixed_arguments.get(name) or _sample_argument(parameter_type, rng, attempt_scale, attempt)
                for name, parameter_type in zip(operator.parameter_names, operator.parameter_types, strict=True)
            ]
        if node := apply_operator(operator, arguments):
            return node
        is_fully_fixed = len(fixed_arguments) == len(operator.parameter_types)
        if is_fully_fixed and all(isinstance(argument, Node) for argument in fixed_arguments.values()):
            break
    return None


def _sample_argument(parameter: ParameterType, rng: Random, scale: float, attempt: int) -> Node | int:
    if not isinstance(parameter, IntegerParameter):
        builder = get_builders(parameter)[0] if attempt < 3 else rng.choice(get_builders(parameter)[:2])
        return sample_node(builder, rng, scale, {}) or 0  # 0 is not an object, so the caller's attempt fails
    low, high = parameter.low, parameter.high
    max_magnitude = min(high, max(low + 2, round(low * (high / low) ** scale)))
    magnitude = low + int(rng.random() * (max_magnitude - low + 1))
    return -magnitude if parameter.is_signed and rng.random() < 0.4 * scale else magnitude


def swap_operator(node: Node, operator: Operator, rng: Random, scale: float, keep_numbers: bool) -> Node | None:
    """Return a node of `operator` that reuses the subtrees of `node` by parameter name, and samples other arguments.

    If `keep_numbers` is true, the integer arguments of `node` are reused too.
    """
    arguments = zip(node.operator.parameter_names, node.arguments, strict=True)
    preferred_arguments = {name: argument for name, argument in arguments if keep_numbers or type(argument) is Node}
    return sample_node(operator, rng, scale, preferred_arguments)


def resample_numbers(node: Node, rng: Random, scale: float) -> Node | None:
    """Return the same operators applied to new numbers. A subtree whose new value is incompatible is left unchanged."""
    operator, subtrees = node.operator, {}
    for name, parameter, argument in zip(
        operator.parameter_names, operator.parameter_types, node.arguments, strict=True
    ):
        if isinstance(argument, Node):
            subtree = resample_numbers(argument, rng, scale)
            subtrees[name] = subtree if subtree and is_compatible(parameter, subtree) else argument
    return sample_node(operator, rng, scale, subtrees)


def link_from_new_question(root: Node, rng: Random) -> Node | None:
    """Return `root` with its linked parameter replaced by a new question, or None if no valid link is found."""
    for _ in range(MAX_LINK_ATTEMPTS if root.operator in LINK_SOURCES else 0):
        source = sample_node(rng.choice(LINK_SOURCES[root.operator]), rng, rng.random(), {})
        linked_root = source and replace_argument(root, get_link_path(root.operator), source)
        if linked_root and is_valid_problem(linked_root):
            return linked_root
    return None


def link_to_new_question(source: Node, rng: Random) -> Node | None:
    """Return a new question about the answer of `source`, or None if no valid link is found."""
    operators = [operator for operator, sources in LINK_SOURCES.items() if source.operator in sources]
    for _ in range(MAX_LINK_ATTEMPTS if operators else 0):
        linked_root = sample_node(rng.choice(operators), rng, rng.random(), {LINKED_PARAMETER: source})
        if linked_root and source in linked_root.arguments and is_valid_problem(linked_root):
            return linked_root
    return None


def sample_problem(subject: Subject, target_difficulty: float, rng: Random) -> Node:
    """Return the first valid problem in `subject` that is close to `target_difficulty`, or the closest of three."""
    candidates: list[Node] = []
    while len(candidates) < 3:
        question_type = _sample_question_type(subject, target_difficulty, rng)
        root = _sample_question(question_type, rng, min(1, rng.uniform(0.5, 1.5) * target_difficulty + 0.1))
        if root and is_valid_problem(root):
            if compute_difficulty(root) < 0.8 * target_difficulty:
                root = link_from_new_question(root, rng) or root
            if abs(math.log(compute_difficulty(root) / target_difficulty)) < LOG_DIFFICULTY_TOLERANCE:
                return root
            candidates.append(root)
    return min(candidates, key=lambda root: abs(compute_difficulty(root) - target_difficulty))


def _sample_question_type(subject: Subject, target_difficulty: float, rng: Random) -> QuestionType:
    """Return a random question type. The weight of each falls with its distance from `target_difficulty`."""
    question_types = get_question_types(subject)
    weights = [
        max(LOG_DIFFICULTY_TOLERANCE, abs(math.log(question_type.cost / target_difficulty))) ** -5
        for question_type in question_types
    ]
    return rng.choices(question_types, weights)[0]


def _sample_question(question_type: QuestionType, rng: Random, scale: float) -> Node | None:
    operator, builder, _ = question_type
    object_node = builder and sample_node(builder, rng, scale, {})
    return sample_node(operator, rng, scale, {operator.parameter_names[0]: object_node} if object_node else {})

"""Checks each operator against an independent implementation, and against the properties that it declares."""

import math
from collections import Counter
from itertools import pairwise
from random import Random

import numpy as np
import pytest

from funicular.processors.exact.operator_graphs import SUBJECTS
from funicular.processors.exact.operator_graphs.graph import get_value, run_operator
from funicular.processors.exact.operator_graphs.operators import DomainError, IntegerParameter
from funicular.processors.exact.operator_graphs.sampling import get_builders, sample_node
from funicular.processors.exact.operator_graphs.subjects import OPERATORS
from funicular.processors.exact.operator_graphs.values import SquareRoot
from support.operator_oracles import ORACLES

MONOTONIC_PARAMETERS = [
    (operator.name, index)
    for operator in OPERATORS.values()
    for index, parameter in enumerate(operator.parameter_types)
    if isinstance(parameter, IntegerParameter) and parameter.monotonicity
]


def sample_argument_lists(operator, attempt_count):
    """Return argument values from the full range of each parameter, using a random builder for an object."""
    rng = Random(operator.name)
    first_name, first_type = operator.parameter_names[0], operator.parameter_types[0]
    argument_lists = []
    for _ in range(attempt_count):
        object_node = isinstance(first_type, type) and sample_node(
            rng.choice(get_builders(first_type)), rng, rng.random(), {}
        )
        if node := sample_node(operator, rng, rng.random(), {first_name: object_node} if object_node else {}):
            argument_lists.append([get_value(argument) for argument in node.arguments])
    assert len(argument_lists) >= attempt_count // 4
    return argument_lists


def to_float(value):
    if isinstance(value, tuple):
        return [float(field) for field in value]
    return math.sqrt(value.square) if isinstance(value, SquareRoot) else float(value)


def test_every_operator_has_an_oracle():
    assert ORACLES.keys() == OPERATORS.keys()


def test_every_subject_has_at_least_eight_operators():
    operator_counts = Counter(operator.subject for operator in OPERATORS.values())
    assert all(operator_counts[subject] >= 8 for subject in SUBJECTS)


@pytest.mark.parametrize("name", OPERATORS)
def test_result_matches_oracle(name):
    for arguments in sample_argument_lists(OPERATORS[name], 24):
        result = to_float(run_operator(OPERATORS[name], arguments).value)
        assert np.allclose(result, ORACLES[name](*arguments), rtol=1e-6, atol=1e-6), arguments


@pytest.mark.parametrize(("name", "index"), MONOTONIC_PARAMETERS)
def test_declared_monotonicity_holds_beyond_parameter_range(name, index):
    operator = OPERATORS[name]
    parameter = operator.parameter_types[index]
    for arguments in sample_argument_lists(operator, 4):
        results = []
        for value in range(parameter.low, 2 * parameter.high):
            try:
                results.append(run_operator(operator, [*arguments[:index], value, *arguments[index + 1 :]]).value)
            except DomainError:
                continue
        # A count is constant at 0 for small arguments. That is harmless, because 0 is never a valid answer.
        results = [result for result in results if result]
        assert len(results) > 2
        assert all(parameter.monotonicity * (result - previous) > 0 for previous, result in pairwise(results))


def test_harder_operator_has_higher_cost_and_same_result_type():
    for operator in OPERATORS.values():
        if operator.easier:
            assert operator.cost > operator.easier.cost, operator.name
            assert operator.object_type is operator.easier.object_type, operator.name

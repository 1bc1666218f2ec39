"""A linear expression that an underdetermined or piecewise linear system restricts to few values."""

from fractions import Fraction
from itertools import product
from math import isqrt, sumprod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_list,
    format_math_list,
    format_number,
    format_product,
    format_sum,
    format_tuple,
)
from ...instances import FIND, create_instance
from ...mathematics.linear_systems import solve_linear_system
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_underdetermined if complexity < 8 else _generate_piecewise)(complexity, rng)


def _generate_underdetermined(complexity: int, rng: Random) -> Instance | None:
    row_count = 1 + isqrt(complexity) + complexity // 5
    variable_count = row_count + 1
    names = "xyzw"[:variable_count] if variable_count <= 4 else [f"x_{{{i + 1}}}" for i in range(variable_count)]
    # Each echelon row ends with its right-hand side. The equations and the target are combinations of these rows.
    echelon_rows = [
        [*[0] * i, 1, *(rng.choice((-2, -1, 1, 2, 3)) for _ in range(variable_count - i - 1)), rng.randint(-9, 20)]
        for i in range(row_count)
    ]
    weights = [[*(rng.choice((-2, -1, 1, 2)) for _ in range(i)), 1] for i in range(row_count)]
    equations = [_combine_rows(row_weights, echelon_rows) for row_weights in weights]
    target_weights = [rng.choice((-3, -2, 2, 3, 4, 5)) for _ in range(row_count)]
    *target, answer = _combine_rows(target_weights, echelon_rows)

    def format_form(row: list[int]) -> str:
        return format_linear_combination(zip(row, names, strict=False))

    steps = [
        "There are more unknowns than equations, so write the requested expression in terms of the left sides. "
        f"Start with $E_{{1}} = {format_form(equations[0])} = {equations[0][-1]}$."
    ]
    for index in range(1, row_count):
        multiples = format_linear_combination((weight, f"E_{{{j}}}") for j, weight in enumerate(weights[index][:-1], 1))
        steps.append(
            f"Subtracting ${multiples}$ from equation {index + 1} eliminates the earlier unknowns: "
            f"$E_{{{index + 1}}} = {format_form(echelon_rows[index])} = {echelon_rows[index][-1]}$."
        )
    combination = format_linear_combination((weight, f"E_{{{j}}}") for j, weight in enumerate(target_weights, 1))
    products = (format_product([weight, row[-1]]) for weight, row in zip(target_weights, echelon_rows, strict=True))
    steps.append(f"Matching the coefficients one unknown at a time shows that the expression equals ${combination}$.")
    steps.append(f"Its value is ${format_sum(products)} = {answer}$.")
    system = format_list(f"${format_form(row)} = {row[-1]}$" for row in equations)
    statement = f"[[Suppose that|It is given that|Real numbers satisfy]] {system}. {FIND} ${format_form(target)}$."
    return create_instance(statement, rng, answer, steps, equations=equations, target=target)


def _combine_rows(weights: list[int], rows: list[list[int]]) -> list[int]:
    return [
        sum(weight * value for weight, value in zip(weights, column, strict=False))
        for column in zip(*rows, strict=True)
    ]


def _generate_piecewise(complexity: int, rng: Random) -> Instance | None:
    """Equate the larger of two linear forms to a constant in each equation, so that each doubles the cases."""
    size = isqrt(4 * complexity // 5)
    names = "xyzw"[:size] if size <= 4 else "abcdefgh"[:size]
    equations = [
        (_sample_form(index, size, rng), _sample_form(index, size, rng), rng.randint(2, 12)) for index in range(size)
    ]
    target = [rng.randint(1, 3) for _ in names]
    steps = [
        "In each equation one of the two expressions equals the right side, and the other is at most that. Name a "
        "case by the expression, 1 or 2, that it selects in each equation. Solve its linear system, and test the "
        "others."
    ]
    values = set()
    for case in product((0, 1), repeat=size):
        system = solve_linear_system(
            [*(second if choice else first), limit]
            for (first, second, limit), choice in zip(equations, case, strict=True)
        )
        if system is None:
            return None
        scale, (point,) = system
        violations = [
            number
            for number, (first, second, limit) in enumerate(equations, 1)
            if max(sumprod(first, point), sumprod(second, point)) > limit * scale
        ]
        if violations:
            verdict = f"which fails equation {violations[0]}"
        else:
            values.add(value := Fraction(int(sumprod(target, point)), scale))
            verdict = f"a solution with value ${format_number(value)}$"
        label = "".join(str(choice + 1) for choice in case)
        steps.append(f"Case {label} gives ${format_tuple(point)}{f'/{scale}' if scale > 1 else ''}$, {verdict}.")
    if len(values) < size:
        return None
    answer = max(values) - min(values)
    steps.append(f"The difference is ${format_sum([max(values), -min(values)])} = {format_number(answer)}$.")

    def format_form(form: list[int]) -> str:
        return format_linear_combination(zip(form, names, strict=True))

    conditions = (rf"\max({format_form(first)}, {format_form(second)}) = {limit}" for first, second, limit in equations)
    statement = (
        f"[[Suppose that real|Real]] numbers satisfy {format_math_list(conditions)}. {FIND} the greatest possible "
        f"value of ${format_form(target)}$ minus its least possible value."
    )
    return create_instance(statement, rng, answer, steps, equations=equations, target=target, is_piecewise=True)


def _sample_form(required_index: int, size: int, rng: Random) -> list[int]:
    """Return the coefficients of a linear form in at most four variables, which include `required_index`."""
    indices = {required_index, *rng.sample(range(size), min(size, 3))}
    return [rng.choice((-1, 1)) * rng.randint(1, 5) if index in indices else 0 for index in range(size)]


TASK = Task(
    name="determined_linear_form",
    subject=Subject.ALGEBRA,
    skills=("linear_systems", "elimination"),
    levels=(0.3, 3.0),
    generate=generate_instance,
)

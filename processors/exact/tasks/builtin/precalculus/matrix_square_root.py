"""An integer matrix with a given square: a construction by diagonalization."""

from itertools import pairwise
from random import Random

from ......schemas.problem import Subject
from ...constructions import parse_integers
from ...formatting import (
    format_linear_combination,
    format_list,
    format_matrix,
    format_polynomial,
    format_tuple,
    resolve_choices,
)
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Parameters, Task

type Matrix = list[list[int]]


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    dimension = 2 + size // 4
    roots = sorted(rng.sample(range(1, max(10, dimension + 3)), dimension))
    basis, inverse = _build_diagonal([1] * dimension), _build_diagonal([1] * dimension)
    for _ in range(size + dimension * (size > 1)):
        source, target = rng.sample(range(dimension), 2)
        factor = rng.choice((-1, 1))
        for row in basis:
            row[target] += factor * row[source]
        inverse[source] = [a - factor * b for a, b in zip(inverse[source], inverse[target], strict=True)]
    root = _multiply_matrices(_multiply_matrices(basis, _build_diagonal(roots)), inverse)
    matrix = _multiply_matrices(root, root)
    eigenvalues = [value**2 for value in roots]
    if complexity == 0:
        steps = [
            "Squaring a diagonal matrix squares each diagonal entry.",
            f"The square roots of {format_list(eigenvalues)} are {format_list(roots)}.",
        ]
    elif sum(row.count(0) for row in matrix) > dimension**2 // 4:
        return None
    else:
        traces = [sum(value**exponent for value in eigenvalues) for exponent in range(1, dimension + 1)]
        coefficients = [1]
        for value in eigenvalues:
            coefficients = [a - value * b for a, b in pairwise([0, *coefficients, 0])]
        steps = [
            "If $A = PDP^{-1}$ with $D$ diagonal, then $X = PEP^{-1}$ is a square root of $A$ whenever $E^2 = D$.",
            f"The traces of the first {dimension} powers of $A$ are {format_list(traces)}. By Newton's identities, the "
            f"characteristic polynomial is ${format_polynomial(coefficients, 't')}$.",
            f"Testing the square divisors of its constant term gives the eigenvalues {format_list(eigenvalues)}.",
            *(
                f"Solving $Av = {format_linear_combination([(value, 'v')])}$ gives the eigenvector "
                f"${format_tuple(row[index] for row in basis)}$."
                for index, value in enumerate(eigenvalues)
            ),
            f"With these as the columns of $P$, row reduction gives $P^{{-1}} = {format_matrix(inverse)}$.",
            f"Take $E$ with diagonal entries {format_list(roots)}. Then $X = PEP^{{-1}} = {format_matrix(root)}$ has "
            "integer entries.",
        ]
    statement = (
        f"Let $A = {format_matrix(matrix)}$. [[Find|Give|Construct]] [[a|any|one]] matrix $X$ with integer entries "
        "such that $X^2 = A$. Answer with the matrix, or with its entries row by row."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=format_matrix(root),
        steps=steps,
        parameters={"matrix": matrix},
    )


def check_answer(parameters: Parameters, answer: str) -> bool:
    entries, matrix = parse_integers(answer), parameters["matrix"]
    if len(entries) != len(matrix) ** 2:
        return False
    root = [entries[start : start + len(matrix)] for start in range(0, len(entries), len(matrix))]
    return _multiply_matrices(root, root) == matrix


def _build_diagonal(entries: list[int]) -> Matrix:
    return [[entry * (row == column) for column in range(len(entries))] for row, entry in enumerate(entries)]


def _multiply_matrices(left: Matrix, right: Matrix) -> Matrix:
    return [
        [sum(a * b for a, b in zip(row, column, strict=True)) for column in zip(*right, strict=True)] for row in left
    ]


TASK = Task(
    name="matrix_square_root",
    subject=Subject.PRECALCULUS,
    skills=("eigenvalues", "diagonalization"),
    levels=(0.6, 4.0),
    generate=generate_instance,
    check=check_answer,
)

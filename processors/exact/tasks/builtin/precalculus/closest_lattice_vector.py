"""The integer combination of vectors nearest to a target, by orthogonalization and bounded cases."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, floor, isqrt, sumprod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_list,
    format_math_list,
    format_number,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...protocol import Instance, Task

type Vector = Sequence[int | Fraction]
type Candidate = tuple[tuple[int, ...], float]  # the last coefficients, and their lower bound on the squared distance


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = min(complexity, 20) + 3 * max(complexity - 20, 0) // 4
    rank = 1 + isqrt(3 * size // 2)
    dimension, bound = max(rank, 2), 3 if complexity == 0 else 6 + 18 // rank
    basis = [[rng.randint(-bound, bound) for _ in range(dimension)] for _ in range(rank)]
    basis.sort(key=lambda vector: sumprod(vector, vector))  # short vectors first leave fewer cases
    target = [rng.randint(-3 * bound, 3 * bound) for _ in range(dimension)]
    orthogonal: list[Vector] = []
    norms: list[Fraction] = []
    projections: list[list[Fraction]] = []  # the Gram-Schmidt coefficients of each basis vector, then of the target
    for vector in (*basis, target):
        if 0 in norms:
            return None
        projections.append(
            [_compute_dot_product(vector, axis) / norm for axis, norm in zip(orthogonal, norms, strict=True)]
        )
        orthogonal.append(
            [
                value - _compute_dot_product(projections[-1], [axis[index] for axis in orthogonal])
                for index, value in enumerate(vector)
            ]
        )
        norms.append(_compute_dot_product(orthogonal[-1], orthogonal[-1]))
    variables = [f"n_{{{number}}}" for number in range(1, rank + 1)]
    steps = [
        "Orthogonalize the vectors in order by the Gram-Schmidt process. In the orthogonal basis, the squared length "
        f"is a sum of squares{f' plus the constant ${format_number(norms[-1])}$' if norms[-1] else ''}."
    ]
    for index in range(rank):
        terms = [
            (1, variables[index]),
            *((projections[row][index], variables[row]) for row in range(index + 1, rank)),
            (-projections[-1][index], ""),
        ]
        steps.append(
            f"Direction {index + 1} contributes "
            rf"${format_number(norms[index])}\left({format_linear_combination(terms)}\right)^2$."
        )
    rounded: tuple[int, ...] = ()
    for _ in basis:
        rounded = (round(_compute_center(projections, rounded)), *rounded)
    upper_bound = _compute_squared_distance(basis, target, rounded)
    if rank == 1:
        minimum = upper_bound
        steps.append(
            f"The square is least at a nearest integer, $n_{{1}} = {format_list(rounded)}$, where the value is "
            f"{minimum}."
        )
    else:
        steps.append(
            f"Rounding to minimize each square, from the last to the first, gives ${format_tuple(variables)} = "
            f"{format_tuple(rounded)}$ with value {upper_bound}. In an optimal choice, no partial sum of the squares "
            "exceeds this."
        )
        candidates = _list_candidates(projections, norms, upper_bound, 10 + size * max(2, size // 12), steps)
        if not candidates:
            return None
        minimum = min(_compute_squared_distance(basis, target, coefficients) for coefficients, _ in candidates)
        steps.append(f"The least of these values is {minimum}.")
    if minimum < 3 or (complexity >= 8 and minimum == upper_bound):
        return None
    combination = format_sum(
        f"{variable}{format_tuple(vector)}" for variable, vector in zip(variables, basis, strict=True)
    )
    statement = (
        "[[Find|Compute|Determine]] the [[minimum|least possible value]] of the squared Euclidean length of the "
        f"vector ${combination} - {format_tuple(target)}$ over all integers {format_math_list(variables)}."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=minimum,
        steps=steps,
        parameters={"basis": basis, "target": target},
    )


def _list_candidates(
    projections: list[list[Fraction]], norms: list[Fraction], upper_bound: int, max_count: int, steps: list[str]
) -> list[Candidate]:
    """Return the choices with value at most `upper_bound`, and extend `steps`.

    Return an empty list if any coefficient leaves more than `max_count` candidates.
    """
    rank = len(norms) - 1
    candidates: list[Candidate] = [((), float(norms[-1]))]
    for index in reversed(range(rank)):
        extended: list[Candidate] = []
        for suffix, partial_sum in candidates:
            center, norm = _compute_center(projections, suffix), float(norms[index])
            # The tolerance keeps choices that attain `upper_bound` despite rounding errors.
            radius = (max(0, upper_bound + 1e-6 - partial_sum) / norm) ** 0.5
            extended += [
                ((value, *suffix), partial_sum + norm * (value - center) ** 2)
                for value in range(ceil(center - radius), floor(center + radius) + 1)
            ]
            if len(extended) > max_count:
                return []
        candidates = extended
        variables = format_tuple(f"n_{{{number}}}" for number in range(index + 1, rank + 1))
        choices = format_math_list(
            f"{format_tuple(suffix)}: {value:.{2 if index else 0}f}" for suffix, value in candidates
        )
        steps.append(
            f"The possible choices of ${variables}$, with their {'approximate partial sums' if index else 'values'}, "
            f"are {choices}."
        )
    return candidates


def _compute_center(projections: list[list[Fraction]], suffix: tuple[int, ...]) -> float:
    """Return the real value of the coefficient before `suffix` that makes its square 0."""
    index = len(projections) - len(suffix) - 2
    return float(projections[-1][index]) - sum(
        float(projections[row][index]) * value for row, value in enumerate(suffix, index + 1)
    )


def _compute_squared_distance(basis: list[list[int]], target: list[int], coefficients: tuple[int, ...]) -> int:
    return int(
        sum(
            (_compute_dot_product(coefficients, column) - value) ** 2
            for *column, value in zip(*basis, target, strict=True)
        )
    )


def _compute_dot_product(first: Vector, second: Vector) -> Fraction:
    return Fraction(sum(a * b for a, b in zip(first, second, strict=True)))


TASK = Task(
    name="closest_lattice_vector",
    subject=Subject.PRECALCULUS,
    skills=("gram_schmidt", "vector_projection"),
    levels=(0.8, 5.5),
    generate=generate_instance,
)

"""An equation with nested absolute values, whose cases split, merge and become impossible."""

from fractions import Fraction
from math import floor, inf, isqrt
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_math_list,
    format_polynomial,
    format_sum,
)
from ...instances import FIND, create_instance
from ...mathematics.arithmetic import format_total
from ...protocol import Instance, Task

type Piece = tuple[Fraction | float, Fraction | float, int, int]  # the ends of an interval, the constant and the slope


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_constant_shifts if complexity < 9 else _generate_linear_shifts)(complexity, rng)


def _generate_constant_shifts(complexity: int, rng: Random) -> Instance | None:
    depth = 1 + isqrt(3 * complexity)
    shifts = [rng.randint(1, 9 + complexity // 2) for _ in range(depth)]
    target = rng.randint(1, 9)
    expressions = [f"x - {shifts[0]}"]
    for shift in shifts[1:]:
        expressions.append(rf"\left|{expressions[-1]}\right| - {shift}")
    steps = ["Work from the outside in: an absolute value equal to $v > 0$ has the two cases $v$ and $-v$."]
    magnitudes, values = [target], []
    for index in reversed(range(depth)):
        values = sorted({sign * magnitude + shifts[index] for magnitude in magnitudes for sign in (1, -1)})
        name = rf"\left|{expressions[index - 1]}\right|" if index else "x"
        magnitudes = [value for value in values if value >= 0]
        note = " The negative cases are impossible." if index and magnitudes != values else ""
        steps.append(f"Adding {shifts[index]} to each case, ${name}$ is {format_math_list(values, 'or')}.{note}")
    answer = sum(value * value for value in values)
    steps.append(f"The sum of the squares is ${format_sum(value * value for value in values)} = {answer}$.")
    statement = (
        f"{FIND} the sum of the squares of [[all|the]] distinct real [[solutions of|numbers $x$ that satisfy]] "
        rf"$\left|{expressions[-1]}\right| = {target}$."
    )
    return create_instance(statement, rng, answer, steps, shifts=shifts, target=target)


def _generate_linear_shifts(complexity: int, rng: Random) -> Instance | None:
    """Add a multiple of x at each level, so that each piece has its own slope and its own zero."""
    constant = -rng.randint(1, 9)
    pieces: list[Piece] = [(-inf, inf, constant, 1)]
    expression, layers = format_polynomial([constant, 1]), [(constant, 1)]
    steps = [
        f"Work from the inside out, starting from $g_0 = {expression}$. An absolute value splits a linear piece at its "
        "zero, if that is inside the piece's interval, and negates the negative parts."
    ]
    zeros: list[Fraction] = []
    for level in range(1, isqrt(3 * complexity // 2) + 1):
        # Of three candidate layers, the one with the most zeros keeps the number of pieces growing.
        candidates = [(-rng.randint(10, 50), rng.choice((-1, 1))) for _ in range(3)]
        folded = _fold_pieces(pieces)
        layers.append(max(candidates, key=lambda layer: len(_list_zeros(_apply_layer(folded, *layer)))))
        pieces = _apply_layer(folded, *layers[-1])
        if not (zeros := _list_zeros(pieces)):
            return None
        shift = format_polynomial(layers[-1])
        expression = format_sum([rf"2\left|{expression}\right|", shift])
        steps.append(
            f"From left to right, $g_{{{level}}} = {format_sum([f'2|g_{{{level - 1}}}|', shift])}$ has the pieces "
            f"{format_math_list(format_polynomial(piece[2:]) for piece in pieces)}. It is 0 at "
            f"{format_math_list(map(str, zeros))}."
        )
    if len(zeros) < max(3, complexity**2 // 70) or len(pieces) > 12 * complexity:
        return None
    floors = list(map(floor, zeros))
    steps.append(f"The floors of the last zeros add up to ${format_total(floors)}$.")
    statement = (
        rf"{FIND} the sum of $\lfloor x \rfloor$ over [[all|the]] distinct real [[solutions $x$ of|numbers $x$ that "
        f"satisfy]] ${expression} = 0$."
    )
    return create_instance(statement, rng, sum(floors), steps, layers=layers)


def _fold_pieces(pieces: list[Piece]) -> list[Piece]:
    """Return the pieces of the absolute value."""
    folded: list[Piece] = []
    for start, end, constant, slope in pieces:
        zero, sign = Fraction(-constant, slope), 1 if slope > 0 else -1
        if start < zero:
            folded.append((start, min(zero, end), -sign * constant, -sign * slope))
        if zero < end:
            folded.append((max(zero, start), end, sign * constant, sign * slope))
    return folded


def _apply_layer(pieces: list[Piece], constant: int, slope: int) -> list[Piece]:
    """Double `pieces` and add a linear term. An odd `slope` keeps every slope nonzero."""
    return [(start, end, 2 * b + constant, 2 * a + slope) for start, end, b, a in pieces]


def _list_zeros(pieces: list[Piece]) -> list[Fraction]:
    return [zero for start, end, constant, slope in pieces if start < (zero := Fraction(-constant, slope)) <= end]


TASK = Task(
    name="nested_absolute_equation",
    subject=Subject.ALGEBRA,
    skills=("absolute_value", "casework"),
    levels=(0.35, 3.4),
    generate=generate_instance,
)

"""The holes punched through a repeatedly folded sheet, by undoing the reflections."""

from math import isqrt
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_linear_combination,
    format_math_list,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task
from ._plane import format_points, sample_point

type Fold = tuple[int, int, int]  # (a, b, c): the part with ax + by > c is reflected
type LatticePoint = tuple[int, int]

# Creases are at multiples of 5 and holes are congruent to (1, 2) up to signs and order, so no hole is on a crease.
_CREASE_SPACING = 5
_NORMALS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1))


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    fold_count = 1 + isqrt(5 * taper_complexity(complexity)) + complexity // 30
    cell_count = rng.randint(2, 4) + 2 * (fold_count - 1) + complexity // 5
    side = _CREASE_SPACING * cell_count
    samples = [
        (_CREASE_SPACING * x + 1, _CREASE_SPACING * y + 2)
        for x, y in (sample_point(cell_count - 1, rng) for _ in range(24))
    ]
    folds: list[Fold] = []
    for _ in range(fold_count):
        a, b = rng.choice(_NORMALS[: 2 if complexity == 0 else 4 if complexity < 3 else 8])
        values = sorted(a * x + b * y for x, y in samples)
        offset = values[rng.randint(12, 21 - complexity // 20)] // _CREASE_SPACING * _CREASE_SPACING
        if offset < values[0]:
            return None
        folds.append(fold := (a, b, offset))
        samples = [_reflect_point(point, fold) if _is_moved(point, fold) else point for point in samples]
    punch = rng.choice(samples)
    positions = [punch]
    steps = [
        "Undo the folds from last to first. Paper at a point on the stationary side of a crease came from that point "
        "or from its mirror image. Right after a fold, there is no paper on the side that moved."
    ]
    for fold in reversed(folds):
        stationary = [point for point in positions if not _is_moved(point, fold)]
        images = [_reflect_point(point, fold) for point in stationary]
        discarded = (
            f"discard the {format_count(len(positions) - len(stationary), 'candidate')} with ${_format_fold(fold)}$, "
            "and "
            if stationary != positions
            else ""
        )
        steps.append(
            f"To undo the fold along ${_format_fold(fold, '=')}$, {discarded}add the mirror "
            f"image{'s' * (len(images) > 1)} {format_points(images)}."
        )
        positions = stationary + images
        if len(positions) > 20 + 4 * complexity + complexity**2 // 12:
            return None
    holes = sorted(point for point in positions if min(point) > 0 and max(point) < side)
    if len(holes) < max(2, fold_count) + complexity**2 // 30:
        return None
    total = sum(x for x, _ in holes)
    steps += [
        f"The candidates that lie on the original sheet are {format_points(holes)}.",
        f"The sum of their $x$-coordinates is ${format_sum(x for x, _ in holes)} = {total}$.",
    ]
    regions = format_math_list(map(_format_fold, folds))
    folding = (
        f"The part with {regions} is folded over the line ${_format_fold(folds[0], '=')}$."
        if fold_count == 1
        else (
            f"It is folded flat {fold_count} times. Each fold reflects all the paper in a half-plane across the "
            f"boundary line of that half-plane, while the rest stays fixed. In order, the half-planes are {regions}."
        )
    )
    statement = (
        rf"A [[thin sheet|square sheet|square piece]] of paper covers $0 \le x \le {side}$, $0 \le y \le {side}$. "
        f"{folding} A [[pin|needle]] then pierces every layer at ${format_tuple(punch)}$, and the paper is unfolded "
        "to its original position. [[Find|Compute]] the sum of the $x$-coordinates of all the holes."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={"side": side, "folds": folds, "punch": punch},
    )


def _is_moved(point: LatticePoint, fold: Fold) -> bool:
    return fold[0] * point[0] + fold[1] * point[1] > fold[2]


def _reflect_point(point: LatticePoint, fold: Fold) -> LatticePoint:
    (x, y), (a, b, c) = point, fold
    scale = 2 * (a * x + b * y - c) // (a * a + b * b)
    return x - scale * a, y - scale * b


def _format_fold(fold: Fold, relation: str = "") -> str:
    """Return the inequality of the half-plane that moves, or the same two sides joined by `relation`."""
    a, b, c = fold
    sign = a or b
    return (
        f"{format_linear_combination([(sign * a, 'x'), (sign * b, 'y')])} {relation or ('>' if sign > 0 else '<')} "
        f"{sign * c}"
    )


TASK = Task(
    name="folded_paper_holes",
    subject=Subject.GEOMETRY,
    skills=("reflections", "working_backward"),
    levels=(0.5, 4.0),
    generate=generate_instance,
)

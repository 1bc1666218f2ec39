"""Tilings of a board with holes by dominoes and unit squares, by column profiles."""

from collections import Counter
from itertools import product
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_math_list,
    format_tuple,
    resolve_choices,
)
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import format_table, is_too_long, sum_by_state
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    has_isolated_squares = complexity >= 10
    if has_isolated_squares:
        height, width = min(3 + (complexity + 5) // 17, 7), rng.randint(7, 8) + complexity // 12
    else:
        height, width = (size + 13) // 7, rng.randint(3, 5 if size else 8) + size * 2 // 5
    cells = list(product(range(1, height + 1), range(1, width + 1)))
    holes = sorted(rng.sample(cells, rng.randint((size + 1) // 3, 1 + (size + 3) // 3)))
    steps = [
        "Tile the board column by column, and count the partial tilings for each profile of the last column. From the "
        "top, a profile has H where a domino sticks out to the right, "
        f"{'S for a unit square, ' * has_isolated_squares}and o elsewhere.",
        "In a column, each cell that is neither removed nor already covered takes a unit square, starts a horizontal "
        f"domino, or shares a vertical domino.{' An S rules out an S below it or to its right.' * has_isolated_squares}"
        if height > 1
        else "A free cell takes a unit square or starts a domino.",
    ]
    free_cells, square = set(cells) - set(holes), "S" if has_isolated_squares else "o"
    counts = Counter({"o" * height: 1})
    for column in range(1, width + 1):
        for row in range(1, height + 1):
            counts = sum_by_state(
                (successor, count)
                for profile, count in counts.items()
                for successor in _cover_cell(profile, row, column, free_cells, square)
            )
        steps.append(f"After column {column}: {format_table(counts)}.")
    if (total := counts.total()) < 2 or is_too_long(steps):
        return None
    if len(counts) > 1:
        steps.append(f"The counts of the last column add up to {total}.")
    removal = (
        f" The {'cells' if len(holes) > 1 else 'cell'} at (row, column) = "
        f"{format_math_list(map(format_tuple, holes))} {'are' if len(holes) > 1 else 'is'} removed."
        if holes
        else ""
    )
    statement = (
        f"A [[board|floor|panel]] has {format_count(height, 'row')} and {width} columns of unit cells, numbered from "
        rf"1.{removal} [[Find|Determine]] the number of ways to [[tile it|cover it exactly]] with $1 \times 1$ "
        r"squares and $1 \times 2$ dominoes. Any number of each may be used, dominoes may be turned, and the whole "
        f"stays fixed in position.{' No two of the unit squares used may share a side.' * has_isolated_squares}"
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={"height": height, "width": width, "holes": holes, "has_isolated_squares": has_isolated_squares},
    )


def _cover_cell(profile: str, row: int, column: int, free_cells: set[tuple[int, int]], square: str) -> list[str]:
    """Return the profiles after each way to cover one cell. A vertical domino marks its lower cell as covered, by H."""
    above, left, below = profile[: row - 1], profile[row - 1], profile[row:]
    if left == "H" or (row, column) not in free_cells:
        return [f"{above}o{below}"]
    profiles = []
    if left != "S" and not above.endswith("S"):
        profiles.append(f"{above}{square}{below}")
    if (row, column + 1) in free_cells:
        profiles.append(f"{above}H{below}")
    if (row + 1, column) in free_cells and below[0] != "H":
        profiles.append(f"{above}oH{below[1:]}")
    return profiles


TASK = Task(
    name="board_tilings",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("tilings", "transfer_matrices"),
    levels=(0.6, 4.2),
    generate=generate_instance,
)

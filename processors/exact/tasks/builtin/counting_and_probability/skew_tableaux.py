"""Increasing fillings of a skew shape, by Aitken's determinant or, with parity conditions, by a table of shapes."""

from collections import Counter
from math import comb, factorial, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_math_list, format_matrix, format_product, format_tuple, resolve_choices
from ...mathematics.elimination import compute_determinant
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import compute_state_budget, count_lattice_walks, explain_layers, is_near_budget
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    row_count = 2 + (size + 1) // 4 if complexity < 12 else 4 + complexity // 50
    # Row i has the columns from inner[i] + 1 to outer[i].
    inner = [*sorted((rng.randint(0, 3 + size // 5 - size // 20) for _ in range(row_count - 1)), reverse=True), 0]
    outer = sorted((start + rng.randint(1 + min(size // 8, 2), 4 + min(size // 5, 2)) for start in inner), reverse=True)
    is_disconnected = any(start >= end for start, end in zip(inner, outer[1:], strict=False))
    if is_disconnected != (size == 0):
        return None
    cell_count = sum(outer) - sum(inner)
    even_cells = []
    if complexity >= 12:
        cells = [(row + 1, column + 1) for row in range(row_count) for column in range(inner[row], outer[row])]
        even_cells = sorted(rng.sample(cells, cell_count // 5))
        layers = _count_partial_fillings(inner, outer, even_cells, 2 * compute_state_budget(complexity))
        if not layers or len(layers) < cell_count or not is_near_budget(sum(map(len, layers)), complexity):
            return None
        total = layers[-1].total()
        steps = [
            "Fill in the numbers in increasing order, and record how many cells of each row are filled. The next "
            "number can go in the first empty cell of a row if the cell above it is filled or outside the figure.",
            "The count for a shape is the sum over the shapes with one cell fewer, except that an odd number cannot go "
            "in a cell that must be even.",
            *explain_layers(layers, "the number"),
        ]
    elif size == 0:
        total = comb(cell_count, outer[1])
        steps = [
            "The two rows share no column, so any choice of numbers for the second row gives exactly one filling.",
            rf"There are $\binom{{{cell_count}}}{{{outer[1]}}} = {total}$ choices.",
        ]
    else:
        starts, ends = ([length + index for index, length in enumerate(reversed(shape))] for shape in (inner, outer))
        matrix = [[comb(end, start) for start in starts] for end in ends]
        steps = [
            "Fill in the numbers in increasing order. Counting rows from the bottom, from 0, put a marker at each "
            "row's index plus its last filled column. Each number advances one marker, and the column rule says that "
            f"markers never meet. They move from $a = {format_tuple(starts)}$ to $b = {format_tuple(ends)}$.",
            rf"By the reflection principle, there are ${cell_count}! \det(1/(b_i - a_j)!)$ such schedules (Aitken's "
            "formula). Scaling rows and columns turns this into "
            rf"${cell_count}! \cdot D \cdot \prod a_j! / \prod b_i!$, with $D = \det \binom{{b_i}}{{a_j}}$.",
            f"The matrix of binomial coefficients is ${format_matrix(matrix)}$.",
        ]
        determinant = compute_determinant(matrix, steps)
        total = factorial(cell_count) * determinant * prod(map(factorial, starts)) // prod(map(factorial, ends))
        top, bottom = (format_product(f"{value}!" for value in values) for values in (starts, ends))
        steps.append(rf"The count is $\frac{{{cell_count}! \cdot {determinant} \cdot {top}}}{{{bottom}}} = {total}$.")
    rows = format_list(
        f"{f'columns {start + 1} to {end}' if end > start + 1 else f'column {end}'} of row {number}"
        for number, (start, end) in enumerate(zip(inner, outer, strict=True), 1)
    )
    parity = (
        f" The numbers at (row, column) = {format_math_list(map(format_tuple, even_cells))} must be even."
        if even_cells
        else ""
    )
    statement = (
        f"A [[figure|board|region]] on a square grid consists of the cells in {rows}. Rows are numbered downward and "
        f"columns rightward. [[Find|Determine]] the number of ways to [[write|enter]] the numbers 1 to {cell_count} "
        "in its cells, each once, so that they increase from left to right in each row and from top to bottom in each "
        f"column.{parity}"
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={"inner": inner, "outer": outer, "even_cells": even_cells},
    )


def _count_partial_fillings(
    inner: list[int], outer: list[int], even_cells: list[tuple[int, int]], max_state_count: int
) -> list[Counter[tuple[int, ...]]] | None:
    """Return the number of fillings of each subshape, by size, or None if there are over `max_state_count`."""

    def can_advance(filled: tuple[int, ...], row: int) -> bool:
        column = inner[row] + filled[row] + 1
        is_supported = row == 0 or column <= inner[row - 1] + filled[row - 1]
        return column <= outer[row] and is_supported and (sum(filled) % 2 == 1 or (row + 1, column) not in even_cells)

    return count_lattice_walks(len(inner), can_advance, max_state_count)


TASK = Task(
    name="skew_tableaux",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("young_tableaux", "determinants"),
    levels=(0.6, 5.0),
    generate=generate_instance,
)

"""Exact solution of square linear systems, for tasks that tabulate many of them."""

from collections.abc import Iterable, Sequence


def solve_linear_system(equations: Iterable[Sequence[int]]) -> tuple[int, list[list[int]]] | None:
    """Return a positive denominator and the numerators of each solution, or None if the system is singular.

    Each equation lists its coefficients, then one right-hand side per solution.
    """
    rows, divisor = [list(row) for row in equations], 1
    for column in range(len(rows)):  # fraction-free Gauss-Jordan elimination, which drops each finished column
        pivot_index = next((index for index in range(column, len(rows)) if rows[index][0]), None)
        if pivot_index is None:
            return None
        rows[column], rows[pivot_index] = rows[pivot_index], rows[column]
        pivot, *pivot_row = rows[column]
        rows = [
            pivot_row
            if index == column
            else [(pivot * a - row[0] * b) // divisor for a, b in zip(row[1:], pivot_row, strict=True)]
            for index, row in enumerate(rows)
        ]
        divisor = pivot
    sign = 1 if divisor > 0 else -1
    return abs(divisor), [[sign * value for value in solution] for solution in zip(*rows, strict=True)]

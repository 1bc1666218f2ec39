"""Fraction-free Gaussian elimination that records its steps."""

from fractions import Fraction
from math import gcd

from ..formatting import format_linear_combination, format_math_list, format_matrix, format_number, format_product


def compute_determinant(matrix: list[list[int]], steps: list[str]) -> int:
    """Return the determinant by Bareiss elimination, and append it to `steps`. Leading minors must be nonzero."""
    if len(matrix) > 2:
        steps.append(
            "Condense the determinant (Bareiss elimination): replace each entry $a_{ij}$ with $i, j > 1$ by "
            "$a_{11}a_{ij} - a_{i1}a_{1j}$, divided by the previous top-left entry (1 at first), and drop the first "
            "row and column. The last remaining entry is the determinant."
        )
    divisor = 1
    while len(matrix) > 1:
        (pivot, *pivot_row), *rows = matrix
        matrix = [
            [(pivot * a - row[0] * b) // divisor for a, b in zip(row[1:], pivot_row, strict=True)] for row in rows
        ]
        if len(matrix) > 1:
            steps.append(f"Pivot {pivot} and divisor {divisor} give ${format_matrix(matrix)}$.")
        else:
            expression = f"{format_product((pivot, rows[0][1]))} - {format_product((rows[0][0], pivot_row[0]))}"
            quotient = expression if divisor == 1 else f"({expression})/{divisor}"
            steps.append(f"The determinant is ${quotient} = {matrix[0][0]}$.")
        divisor = pivot
    return matrix[0][0]


def solve_for_last_variable(equations: list[list[int]], variables: list[str], steps: list[str]) -> Fraction:
    """Return the last of `variables` in a nonsingular system, and append the elimination to `steps`.

    Each equation lists its coefficients, then its right-hand side.
    """
    equations = list(equations)
    for column, variable in enumerate(variables[:-1]):
        pivot = equations.pop(next(index for index, row in enumerate(equations) if row[column]))
        reduced_rows = []
        for index, row in enumerate(equations):
            if row[column]:
                combination = [pivot[column] * a - row[column] * b for a, b in zip(row, pivot, strict=True)]
                divisor = gcd(*combination) * (1 if next(filter(None, combination)) > 0 else -1)
                equations[index] = [value // divisor for value in combination]
                reduced_rows.append(format_equation(equations[index], variables))
        if reduced_rows:
            steps.append(f"Eliminating ${variable}$ gives {format_math_list(reduced_rows)}.")
    value = Fraction(equations[0][-1], equations[0][-2])
    steps.append(f"Hence ${variables[-1]} = {format_number(value)}$.")
    return value


def format_equation(equation: list[int], variables: list[str]) -> str:
    """Return `2x - y = 5` for the equation `[2, -1, 5]`."""
    return f"{format_linear_combination(zip(equation[:-1], variables, strict=True))} = {equation[-1]}"

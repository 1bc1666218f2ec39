"""Oracles that compute the answer of a reasoning-gym problem from its statement alone."""

import math
import re
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import sympy


def find_integers(text):
    return [int(number) for number in re.findall(r"\d+", text)]


def evaluate_arithmetic(statement):
    """Evaluate the longest expression in `statement`, which the library wrote and no model did."""
    expression = max(re.findall(r"[-+*/(). \d]+", statement), key=len).strip(" .")
    value = sympy.sympify(expression, rational=True)
    return str(value) if value.is_Integer else str(Decimal(value.p) / value.q)


def convert_base(statement):
    source, digits, target = re.search(r"convert the (\S+) number (\w+) to (\S+)", statement).groups()
    source_base, target_base = (
        {"binary": 2, "hexadecimal": 16}.get(name) or int(name[5:]) for name in (source, target)
    )
    return np.base_repr(int(digits, source_base), target_base).lower()


def compute_dice_probability(statement):
    counts = Counter({0: 1})
    for side_count in map(int, re.findall(r"1d(\d+)", statement.partition(". What")[0])):
        counts = sum(
            (Counter({total + face: count for total, count in counts.items()}) for face in range(1, side_count + 1)),
            Counter(),
        )
    threshold = int(re.search(r"rolling (\d+)", statement)[1])
    probability = Fraction(sum(count for total, count in counts.items() if total >= threshold), counts.total())
    return f"{probability.numerator}/{probability.denominator}"


def solve_equation(statement):
    left_side, right_side = (
        statement.rpartition(":")[2].split("=") if ":" in statement else statement.split("satisfies")[1].split("=")
    )
    variable = re.search(r"[a-z]", left_side)[0]
    (root,) = sympy.solve(sympy.sympify(f"{left_side} - ({right_side})".replace(variable, "x")))
    return str(root)


def run_token_program(statement):
    program = statement.partition("following program:")[2].partition("Return")[0].split()
    stack = []
    while program:
        token = program.pop(0)
        if not (stack and stack[-1].endswith("#") and token.startswith("#")):
            stack.append(token)
        elif (previous := stack.pop())[0] != token[1]:
            program[:0] = [token, previous]
    return " ".join(stack)


def rotate_matrix(statement):
    degrees, text = re.search(r"by (\d+) degrees clockwise:\n(.*)", statement, re.DOTALL).groups()
    matrix = np.rot90([row.split() for row in text.splitlines()], -int(degrees) // 90)
    return "\n".join(map(" ".join, matrix))


def count_primes(statement):
    low, high = find_integers(statement)
    return str(sympy.primepi(high) - sympy.primepi(low - 1))


def simplify_fraction(statement):
    fraction = Fraction(*find_integers(statement))
    return f"{fraction.numerator}/{fraction.denominator}"


ORACLES = {
    "ab": run_token_program,
    "base_conversion": convert_base,
    "basic_arithmetic": evaluate_arithmetic,
    "chain_sum": evaluate_arithmetic,
    "count_primes": count_primes,
    "decimal_chain_sum": evaluate_arithmetic,
    "dice": compute_dice_probability,
    "fraction_simplification": simplify_fraction,
    "lcm": lambda statement: str(math.lcm(*find_integers(statement))),
    "prime_factorization": lambda text: " × ".join(map(str, sympy.factorint(find_integers(text)[0], multiple=True))),
    "products": evaluate_arithmetic,
    "rotate_matrix": rotate_matrix,
    "simple_equations": solve_equation,
    "spell_backward": lambda statement: statement.split()[-1][::-1],
    "word_sequence_reversal": lambda text: ", ".join(reversed(text.partition("list of words: ")[2].split(", "))),
}

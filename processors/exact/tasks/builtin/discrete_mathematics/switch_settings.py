"""Presses of coupled switches that reach a target state: a construction by modular elimination."""

from itertools import product
from math import inf, sumprod
from random import Random

from ......schemas.problem import Subject
from ...constructions import parse_integers
from ...formatting import (
    format_linear_combination,
    format_list,
    format_math_list,
    format_set,
    format_tuple,
    resolve_choices,
)
from ...mathematics.state_tables import format_table, format_vector
from ...protocol import Instance, Parameters, Task

type Equation = list[int]  # the coefficients, then the right-hand side


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    target_count = min(3 + (complexity + 1) // 2, 7 + complexity // 5)
    modulus = 2 if complexity < 2 else rng.choice((3, 5) if complexity % 2 and complexity < 12 else (3,))
    has_press_limit = complexity >= 12
    switch_count = target_count + (2 + complexity // 23 if has_press_limit else 1)
    max_degree = min(target_count - 1, 2 + complexity // 4, 5)
    switches = [
        sorted(rng.sample(range(1, target_count + 1), rng.randint(1 if complexity < 2 else 2, max_degree)))
        for _ in range(switch_count)
    ]
    planted_presses = [rng.randrange(modulus) for _ in switches]
    rows = [[int(number in switch) for switch in switches] for number in range(1, target_count + 1)]
    targets = _apply_presses(switches, planted_presses, target_count, modulus)
    if not any(targets) or len(set(map(tuple, switches))) < switch_count:
        return None
    equations = [[*row, target] for row, target in zip(rows, targets, strict=True)]
    steps = [f"Let $x_i$ be the number of presses of button $i$. Only its value modulo {modulus} matters."]
    noun = "lamp" if modulus == 2 else rng.choice(("dial", "counter", "wheel"))
    steps += [
        f"{noun.title()} {number} requires ${_format_equation(equation)}$."
        for number, equation in enumerate(equations, 1)
        if any(equation)
    ]
    pivots = _eliminate_variables(equations, modulus, steps)
    if has_press_limit and len(pivots) < target_count:
        return None
    presses = (_minimize_presses if has_press_limit else _substitute_back)(pivots, modulus, steps)
    limit = f", using at most {sum(presses)} presses in all" * has_press_limit
    if modulus == 2:
        lit_lamps = [number for number, target in enumerate(targets, 1) if target]
        premise = f"Lamps 1 to {target_count} are all off, and each of {switch_count} buttons toggles some of them."
        verb, goal = "toggles", f"only {_format_numbered(noun, lit_lamps)} on"
    else:
        premise = (
            f"Each of {target_count} numbered {noun}s shows a number from 0 to {modulus - 1}, and all start at 0. "
            f"Advancing one adds 1 to it, except that {modulus - 1} becomes 0. There are {switch_count} buttons."
        )
        verb, goal = "advances", f"the {noun}s showing {format_list(targets)}, in that order"
    effects = " ".join(
        f"Button {number} {verb} {_format_numbered(noun, switch)}." for number, switch in enumerate(switches, 1)
    )
    if has_press_limit:
        effects = f"In order, they advance the sets {format_math_list(map(format_set, switches))}."
    statement = (
        f"{premise} {effects} [[Find|Give]] [[a|any|one]] way to [[end|finish]] with {goal}{limit}. "
        "[[Answer with|List]] the "
        f"numbers of presses of buttons 1 to {switch_count}, in order and separated by commas."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=format_tuple(presses),
        steps=steps,
        parameters={"switches": switches, "targets": targets, "modulus": modulus}
        | ({"max_press_count": sum(presses)} if has_press_limit else {}),
    )


def check_answer(parameters: Parameters, answer: str) -> bool:
    presses, switches, targets = parse_integers(answer), parameters["switches"], parameters["targets"]
    if len(presses) != len(switches) or min(presses) < 0 or sum(presses) > parameters.get("max_press_count", inf):
        return False
    return _apply_presses(switches, presses, len(targets), parameters["modulus"]) == targets


def _apply_presses(switches: list[list[int]], presses: list[int], target_count: int, modulus: int) -> list[int]:
    return [
        sum(press for press, switch in zip(presses, switches, strict=True) if number in switch) % modulus
        for number in range(1, target_count + 1)
    ]


def _eliminate_variables(equations: list[Equation], modulus: int, steps: list[str]) -> list[tuple[int, Equation]]:
    """Return each pivot column with its monic equation, and append the elimination to `steps`."""
    pivots: list[tuple[int, Equation]] = []
    for number, original in enumerate(equations, 1):
        equation = original
        for column, pivot in pivots:
            equation = [(a - equation[column] * b) % modulus for a, b in zip(equation, pivot, strict=True)]
        if not any(equation):
            continue
        column = next(index for index, value in enumerate(equation) if value)
        if equation != original:
            steps.append(f"Eliminating earlier variables from condition {number} gives ${_format_equation(equation)}$.")
        pivots.append((column, [value * pow(equation[column], -1, modulus) % modulus for value in equation]))
    return pivots


def _minimize_presses(pivots: list[tuple[int, Equation]], modulus: int, steps: list[str]) -> list[int]:
    """Return a solution with the least total, by expressing every variable in the free ones."""
    switch_count = len(pivots[0][1]) - 1
    free_columns = sorted(set(range(switch_count)) - {column for column, _ in pivots})
    names = [*(f"x_{{{column + 1}}}" for column in free_columns), ""]
    # The coefficients of the free variables, then the constant.
    forms = {column: [int(column == other) for other in (*free_columns, None)] for column in free_columns}
    for column, pivot in reversed(pivots):
        form = [-sum(pivot[other] * row[index] for other, row in forms.items()) for index in range(len(names))]
        forms[column] = [value % modulus for value in (*form[:-1], form[-1] + pivot[-1])]
        expression = format_linear_combination(zip(forms[column], names, strict=True))
        steps.append(rf"Substituting back gives $x_{{{column + 1}}} \equiv {expression}$.")
    solutions = {
        values: [int(sumprod(forms[column], (*values, 1))) % modulus for column in range(switch_count)]
        for values in product(range(modulus), repeat=len(free_columns))
    }
    totals = {values: sum(presses) for values, presses in solutions.items()}
    best = min(totals, key=totals.__getitem__)
    steps += [
        f"The fewest presses use each $x_i$ below {modulus}. Their total is not linear in "
        f"{format_math_list(names[:-1])}, so find it for each choice of these: {format_table(totals, format_vector)}.",
        f"The least total is {totals[best]}, for {format_vector(best)}.",
    ]
    return solutions[best]


def _substitute_back(pivots: list[tuple[int, Equation]], modulus: int, steps: list[str]) -> list[int]:
    """Return the solution whose free variables are 0."""
    presses = [0] * (len(pivots[0][1]) - 1)
    free_columns = sorted(set(range(len(presses))) - {column for column, _ in pivots})
    steps.append(f"Choose ${' = '.join(f'x_{{{column + 1}}}' for column in free_columns)} = 0$, and substitute back.")
    for column, pivot in reversed(pivots):
        presses[column] = (pivot[-1] - sum(a * b for a, b in zip(pivot, presses, strict=False))) % modulus
        steps.append(f"From ${_format_equation(pivot)}$, take $x_{{{column + 1}}} = {presses[column]}$.")
    return presses


def _format_equation(equation: Equation) -> str:
    terms = ((value, f"x_{{{number}}}") for number, value in enumerate(equation[:-1], 1))
    return rf"{format_linear_combination(terms)} \equiv {equation[-1]}"


def _format_numbered(noun: str, numbers: list[int]) -> str:
    return f"{noun}{'s' * (len(numbers) > 1)} {format_list(numbers)}"


TASK = Task(
    name="switch_settings",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("modular_arithmetic", "linear_systems"),
    levels=(0.8, 3.0),
    generate=generate_instance,
    check=check_answer,
)

"""A linear cellular automaton on a ring after many steps, by the Frobenius identity and its lift to prime powers."""

from itertools import product
from math import gcd
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    factorise,
    format_count,
    format_linear_combination,
    format_product,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import sum_by_state
from ...protocol import Instance, Task

type Rule = dict[int, int]  # the coefficient of each index offset


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    cell_count = rng.randint(3, 4) + (size * 3 + 3) // 4
    modulus = rng.choice((3, 5)) if complexity < 10 else (9, 36, 36, 72, 216, 216)[complexity // 20]
    base = max(factorise(modulus))
    offsets = sorted(rng.sample(range(-1 - size // 10, 2 + size // 10), 2 if size < 5 else 3 + complexity // 50))
    units = [value for value in range(1, 2 if size < 3 else min(modulus, 12)) if gcd(value, modulus) == 1]
    coefficients = rng.choices(units, k=len(offsets))
    step_count = rng.randint(base ** (size // 3), base ** (1 + size // 3)) if size else 1
    while size and gcd(cell_count, modulus) > 1:  # a common factor would make the large shifts trivial
        cell_count += 1
    initial_state = [rng.randrange(min(modulus, 10)) for _ in range(cell_count)]
    rule, steps = dict(zip(offsets, coefficients, strict=True)), []
    state, solved_modulus = [0] * cell_count, 1
    for prime, exponent in factorise(modulus).items():
        power = prime**exponent
        if power < modulus:
            steps.append(f"Work modulo {power}, a prime power that divides {modulus}.")
        residues = _advance_state(initial_state, rule, step_count, prime, exponent, steps)
        inverse = pow(solved_modulus, -1, power)
        state = [a + (b - a) * inverse % power * solved_modulus for a, b in zip(state, residues, strict=True)]
        solved_modulus *= power
    if len(factorise(modulus)) > 1:
        steps.append(f"By the Chinese remainder theorem, the final values are ${format_tuple(state)}$.")
    terms = [number * value for number, value in enumerate(state, 1) if value]
    if not terms:
        return None
    steps.append(f"The nonzero terms of the sum give ${format_sum(terms)}$.")
    statement = (
        rf"The [[cells|counters|dials]] $x_1, \dots, x_{{{cell_count}}}$ form a [[ring|circle]], so indices are taken "
        f"modulo {cell_count}. They start at ${format_tuple(initial_state)}$. In each step, every $x_i$ is "
        f"simultaneously replaced by the remainder of ${_format_rule(rule)}$ on division by {modulus}. "
        rf"[[Find|Compute]] the ordinary integer sum $\sum_{{i = 1}}^{{{cell_count}}} i\,x_i$ after "
        f"{format_count(step_count, 'step')}."
    )
    parameters = {
        "state": initial_state,
        "modulus": modulus,
        "offsets": offsets,
        "coefficients": coefficients,
        "step_count": step_count,
    }
    return Instance(statement=resolve_choices(statement, rng), answer=sum(terms), steps=steps, parameters=parameters)


def _advance_state(
    state: list[int], rule: Rule, step_count: int, prime: int, exponent: int, steps: list[str]
) -> list[int]:
    """Return `state` after `step_count` applications of `rule`, modulo `prime` to the power `exponent`."""
    modulus, block_length = prime**exponent, prime ** (exponent - 1)
    block_count, single_count = divmod(step_count, block_length)
    block_rule = rule
    for _ in range(block_length - 1):
        terms = product(block_rule.items(), rule.items())
        block_rule = sum_by_state(((i + j) % len(state), a * b % modulus) for (i, a), (j, b) in terms)
    block_rule = {offset: value % modulus for offset, value in sorted(block_rule.items()) if value % modulus}
    strides = (prime**power for power in range(block_count.bit_length()))
    digits = {stride: digit for stride in strides if (digit := block_count // stride % prime)}
    if exponent > 1:
        steps.append(
            rf"A step multiplies by a polynomial $P$ in the cyclic shift $S$, and $P(S)^{{{prime}}} \equiv "
            f"P(S^{{{prime}}})$ modulo {prime}. For $Q = P^{{{block_length}}}$ this lifts to "
            rf"$Q(S)^{{{prime}}} \equiv Q(S^{{{prime}}})$ modulo {modulus}, so $Q^{{{prime}^k}}$ is $Q$ with all index "
            f"offsets multiplied by ${prime}^k$."
        )
        steps.append(f"Expanding $Q$ shows that {block_length} steps replace $x_i$ by ${_format_rule(block_rule)}$.")
    elif step_count >= prime:
        steps.append(
            f"A step multiplies by a polynomial in the cyclic shift $S$. Modulo the prime {prime}, "
            f"$P(S)^{{{prime}}} = P(S^{{{prime}}})$, so ${prime}^k$ steps act as one step with all index offsets "
            f"multiplied by ${prime}^k$."
        )
    if step_count >= prime:
        parts = [format_product((digit, stride * block_length)) for stride, digit in digits.items()]
        steps.append(f"Write ${step_count} = {format_sum([single_count] * bool(single_count) + parts)}$.")
    blocks = [(1, single_count, rule)]
    for stride, digit in digits.items():
        shifted = {offset * stride % len(state): value for offset, value in block_rule.items()}
        blocks.append((stride * block_length, digit, shifted if stride > 1 else block_rule))
    for length, repeat_count, terms in blocks:
        if length > block_length:
            steps.append(f"A block of {length} steps replaces $x_i$ by ${_format_rule(terms)}$.")
        for _ in range(repeat_count):
            state = [
                sum(value * state[(index + offset) % len(state)] for offset, value in terms.items()) % modulus
                for index in range(len(state))
            ]
            steps.append(f"One {f'block of {length} steps' if length > 1 else 'step'} gives ${format_tuple(state)}$.")
    return state


def _format_rule(rule: Rule) -> str:
    return format_linear_combination(
        (value, f"x_{{{format_linear_combination([(1, 'i'), (offset, '')])}}}") for offset, value in rule.items()
    )


TASK = Task(
    name="cellular_automaton",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("cellular_automata", "modular_arithmetic"),
    levels=(0.5, 4.6),
    generate=generate_instance,
    related=("switch_settings",),
)

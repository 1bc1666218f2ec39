"""The least solution of polynomial congruences, by merging residue classes and meeting in the middle."""

from bisect import bisect_left
from math import isqrt, lcm
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_math_list, format_polynomial, resolve_choices
from ...mathematics.arithmetic import PRIMES, format_congruence, merge_congruences
from ...mathematics.polynomials import multiply_polynomials
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    linear_count = 1 + min(isqrt(complexity), 3)
    nonlinear_count = max(0, complexity.bit_length() - 2) + (complexity + 4) // 12
    moduli = rng.sample(range(3, 13 + 3 * min(complexity, 10)), linear_count)
    primes = PRIMES[2 : 8 + min(complexity, 8) + complexity // 6]
    moduli += rng.sample([prime for prime in primes if complexity < 8 or lcm(*moduli) % prime], nonlinear_count)
    if len(set(moduli)) < len(moduli):
        return None
    # From complexity 8, the last congruences form a second group, whose combinations with the first are not listed.
    split_index = len(moduli) - (nonlinear_count // 2 if complexity >= 8 else 0)
    solution = rng.randrange(lcm(*moduli))
    conditions, steps = [], []
    residues, period = [0], 1
    first_residues, first_period = residues, period
    for index, modulus in enumerate(moduli):
        coefficients = [0, rng.randrange(1 if complexity < 2 else 2, modulus), *([1] if index >= linear_count else [])]
        is_cubic = complexity >= 8 and index >= linear_count and (len(moduli) - index) % 3 != 2
        if is_cubic:
            factors = ([-root, 1] for root in (solution, *rng.sample(range(modulus), 2)))
            coefficients = [0, *(value % modulus for value in multiply_polynomials(*factors)[1:])]
        if index == split_index:
            steps.append("Listing every combination would take too long, so start a second group of conditions.")
            first_residues, first_period, residues, period = residues, period, [0], 1
        values = [sum(value * x**degree for degree, value in enumerate(coefficients)) % modulus for x in range(modulus)]
        remainder = values[solution % modulus]
        conditions.append((coefficients, remainder, modulus))
        roots = [x for x in range(modulus) if values[x] == remainder]
        congruence = format_congruence(format_polynomial(coefficients), remainder, modulus)
        if index < linear_count:
            divisor = len(roots)
            modulus, roots = modulus // divisor, roots[:1]
            method = f"dividing by the common factor {divisor} and " if divisor > 1 else ""
            method += f"multiplying by the inverse {pow(coefficients[1] // divisor, -1, modulus)}"
        elif is_cubic:
            method = f"testing residues up to the root {roots[0]} and solving the remaining quadratic factor"
        else:
            shift = coefficients[1] * pow(2, -1, modulus) % modulus
            method = (
                rf"completing the square as $(x + {shift})^2 \equiv {(roots[0] + shift) ** 2 % modulus} \equiv "
                rf"{(roots[0] + shift) % modulus}^2$"
            )
        steps.append(
            f"In ${congruence}$, {method} gives ${format_congruence('x', ', '.join(map(str, roots)), modulus)}$."
        )
        merged = [merge_congruences((residue, period), (root, modulus)) for residue in residues for root in roots]
        residues, period = sorted(pair[0] for pair in merged if pair), lcm(period, modulus)
        if index not in (0, split_index):
            scope = "so far" if index < split_index else "of this group"
            steps.append(
                f"By the Chinese remainder theorem, the conditions {scope} hold exactly when "
                f"${format_congruence('x', ', '.join(map(str, residues)), period)}$."
            )
    answer = residues[0]
    if split_index < len(moduli):
        answer = _find_least_combination(first_residues, first_period, residues, period, steps)
    if answer == 0:
        return None
    steps.append(f"The least positive solution is therefore {answer}.")
    congruences = format_math_list(
        format_congruence(format_polynomial(left), right, modulus) for left, right, modulus in conditions
    )
    statement = resolve_choices(
        f"[[Find|Determine]] the [[smallest|least]] positive integer $x$ [[such that|that satisfies|for which]] "
        f"{congruences}.",
        rng,
    )
    return Instance(statement=statement, answer=answer, steps=steps, parameters={"conditions": conditions})


def _find_least_combination(
    residues: list[int], period: int, other_residues: list[int], other_period: int, steps: list[str]
) -> int:
    """Return the least nonnegative integer in one residue class of each group. The periods must be coprime."""
    inverse = pow(period, -1, other_period)
    keys = sorted(residue * inverse % other_period for residue in other_residues)
    queries = [residue * inverse % other_period for residue in residues]
    gap, residue = min(
        ((keys[bisect_left(keys, query) % len(keys)] - query) % other_period, residue)
        for query, residue in zip(queries, residues, strict=True)
    )
    steps += [
        f"Write $x = r + {period}t$ with $r$ from the first group. For $s$ from the second group, "
        f"${format_congruence('t', f'{inverse}s - {inverse}r', other_period)}$, and $t$ must be least.",
        f"In increasing order, the residues of ${inverse}s$ are {format_list(keys)}.",
        f"Match each residue of ${inverse}r$ with the next of these in cyclic order. The least difference is "
        f"$t = {gap}$, for $r = {residue}$, whose product has the residue {residue * inverse % other_period}.",
    ]
    return residue + period * gap


TASK = Task(
    name="congruence_system",
    subject=Subject.NUMBER_THEORY,
    skills=("linear_congruences", "quadratic_residues", "chinese_remainder_theorem"),
    levels=(0.4, 4.2),
    generate=generate_instance,
)

"""How many products of binomial coefficients have a given prime exponent, by Kummer's theorem and borrow states."""

from itertools import product
from math import isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_list,
    format_math_list,
    format_ordinal,
    format_polynomial,
    format_power,
    format_product,
    resolve_choices,
)
from ...protocol import Instance, Task

type State = tuple[tuple[int, int], ...]  # the carry and the borrow for each binomial coefficient


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    prime = rng.choice((2, 3, 5, 7) if complexity < 8 else (3, 5, 7))
    digit_count = 2 + isqrt(2 * complexity) - (complexity >= 8) + (prime == 2)
    row_count = 1 + (complexity >= 8) + (complexity >= 18) + (complexity >= 60)
    rows = sorted(rng.sample(range(prime ** (digit_count - 1), prime**digit_count), row_count))
    # A multiplier adds a carry to the state, and a multiple of the prime would only shift the digits.
    multipliers = [multiplier for multiplier in range(1, 7) if multiplier % prime][:row_count]
    max_k = min(row // multiplier for row, multiplier in zip(rows, multipliers, strict=True))
    exponent = rng.randint(1 + complexity // 7, 1 + complexity // 6 + (complexity > 2)) if complexity > 1 else 0
    digits = [[row // prime**position % prime for row in rows] for position in range(digit_count)]
    expansions = format_math_list(
        f"{row} = {''.join(str(column[index]) for column in reversed(digits))}_{{{prime}}}"
        for index, row in enumerate(rows)
    )
    steps = [
        rf"By Kummer's theorem, the exponent of {prime} in $\binom{{n}}{{k}}$ is the number of borrows in the "
        rf"base-{prime} subtraction $n - k$. Here {expansions}."
    ]
    if exponent == 0:
        factors = [column[0] + 1 for column in reversed(digits)]
        answer = prod(factors)
        steps.append(
            f"With no borrow, each digit of $k$ is at most the matching digit of $n$, which gives "
            f"${format_product(factors)} = {answer}$ choices."
        )
    else:
        steps.append(
            "Choose the digits of $k$ from the right. "
            + (
                "The state is 1 if the subtraction is borrowing, and 0 otherwise. "
                if row_count == 1
                else "For each coefficient, the state has two digits: the carry in multiplying $k$, and the borrow. "
            )
            + "In the polynomial of a state, the coefficient of $z^j$ counts the choices with $j$ borrows so far. "
            f"Powers above {exponent} can be dropped."
        )
        initial_state = ((0, 0),) * row_count
        polynomials = {initial_state: [1] + [0] * exponent}
        for position, column in enumerate(digits, 1):
            polynomials = _append_digit(polynomials, column, multipliers, prime, exponent)
            entries = (
                f"${format_polynomial(polynomial, 'z')}$ in state {_format_state(state)}"
                for state, polynomial in sorted(polynomials.items())
            )
            if not polynomials:
                return None
            steps.append(f"The {format_ordinal(position)} digit gives {format_list(entries)}.")
        answer = polynomials.get(initial_state, [0] * (exponent + 1))[exponent]
        steps.append(
            rf"Since $k \le {max_k}$, nothing is carried or borrowed at the end. In that state the coefficient of "
            rf"${format_power('z', exponent)}$ is {answer}."
        )
    expression = "".join(
        rf"\binom{{{row}}}{{{format_polynomial([0, multiplier], 'k')}}}"
        for row, multiplier in zip(rows, multipliers, strict=True)
    )
    condition = (
        f"divisible by ${format_power(prime, exponent)}$ but not by ${prime}^{{{exponent + 1}}}$"
        if exponent
        else f"not divisible by {prime}"
    )
    statement = resolve_choices(
        rf"[[Find|Determine|Compute]] the number of integers $k$ with $0 \le k \le {max_k}$ [[such that|for "
        rf"which]] ${expression}$ is {condition}.",
        rng,
    )
    parameters = {"rows": rows, "multipliers": multipliers, "prime": prime, "exponent": exponent}
    return Instance(statement=statement, answer=answer, steps=steps, parameters=parameters) if answer else None


def _append_digit(
    polynomials: dict[State, list[int]], column: list[int], multipliers: list[int], prime: int, exponent: int
) -> dict[State, list[int]]:
    """Return the polynomial of each state after subtracting one more digit from the digits in `column`."""
    results: dict[State, list[int]] = {}
    for (state, polynomial), digit in product(polynomials.items(), range(prime)):
        entries = []
        for top, multiplier, (carry, borrow) in zip(column, multipliers, state, strict=True):
            next_carry, bottom = divmod(multiplier * digit + carry, prime)
            entries.append((next_carry, int(top < bottom + borrow)))
        for degree, coefficient in enumerate(polynomial, sum(borrow for _, borrow in entries)):
            if coefficient and degree <= exponent:
                results.setdefault(tuple(entries), [0] * (exponent + 1))[degree] += coefficient
    return results


def _format_state(state: State) -> str:
    return "|".join(f"{carry}{borrow}" if len(state) > 1 else str(borrow) for carry, borrow in state)


TASK = Task(
    name="binomial_valuations",
    subject=Subject.NUMBER_THEORY,
    skills=("kummer_theorem", "number_bases"),
    levels=(1.0, 5.5),
    generate=generate_instance,
)

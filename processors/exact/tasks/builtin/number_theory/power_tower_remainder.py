"""The remainder of iterated powers, by Euler's theorem along a chain of moduli."""

from math import gcd, isqrt, lcm, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    factorise,
    format_linear_combination,
    format_list,
    format_math_list,
    format_power,
    resolve_choices,
)
from ...mathematics.arithmetic import (
    PRIMES,
    Congruence,
    combine_congruences,
    compute_totient,
    format_congruence,
    format_mapping,
)
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    primes = rng.sample(PRIMES[: 6 + min(4 * complexity, 24 + complexity)], 1 + isqrt(complexity))
    modulus = prod(prime ** (rng.randint(1, 3) if complexity > 1 and prime < 12 else 1) for prime in primes)
    exponent = rng.randint(30, 99) if complexity else rng.randint(2, 3)
    levels = [
        (rng.randint(2, 12 + complexity), rng.randint(1, 9) if complexity > 4 else 0)
        for _ in range(1 + (taper_complexity(complexity) + 1) // 4)
    ]
    # A multiple of the previous term keeps every modulus relevant. Without it the chain of totients soon reaches 1.
    has_feedback = complexity >= 7
    definitions = []
    for index, (base, offset) in enumerate(levels, 1):
        previous = f"x_{{{index - 1}}}" if index > 1 else ""
        terms = [(1, format_power(base, previous or exponent)), (offset, previous if has_feedback else "")]
        definitions.append(f"x_{{{index}}} = {format_linear_combination(terms)}")
    steps: list[str] = []
    if complexity:
        answer = combine_congruences(
            f"x_{{{len(levels)}}}", _reduce_tower(levels, exponent, modulus, has_feedback, steps), steps
        )
    else:
        power = levels[0][0] ** exponent
        answer = power % modulus
        steps += [
            f"The power equals {power}.",
            rf"Dividing gives ${power} = {modulus} \cdot {power // modulus} + {answer}$.",
        ]
    symbol = f"x_{{{len(levels)}}}" if complexity else format_power(levels[0][0], exponent)
    statement = resolve_choices(
        (f"[[Let|Define|Set]] {format_math_list(definitions)}. " if complexity else "")
        + (
            f"[[Find|Compute|Determine]] the remainder [[when ${symbol}$ is divided by|of ${symbol}$ on division "
            f"by]] {modulus}."
        ),
        rng,
    )
    parameters = {"levels": levels, "exponent": exponent, "modulus": modulus, "has_feedback": has_feedback}
    return Instance(statement=statement, answer=answer, steps=steps, parameters=parameters)


def _reduce_tower(
    levels: list[tuple[int, int]], first_exponent: int, modulus: int, has_feedback: bool, steps: list[str]
) -> list[Congruence]:
    """Return the last term modulo each prime power in `modulus`, and append the derivation to `steps`."""
    *lower_levels, (base, offset) = levels
    symbol = f"x_{{{len(levels)}}}"
    factors = factorise(modulus)
    prime_powers = [prime**power for prime, power in factors.items()]
    totients = {power: compute_totient(power) for power in prime_powers if gcd(base, power) == 1}
    period = lcm(*totients.values())
    steps.append(
        f"Find ${symbol}$ modulo {format_list(prime_powers)}. "
        + (
            f"By Euler's theorem, for a modulus coprime to {base} the exponent matters only modulo its totient: "
            f"{format_mapping(totients)}."
            if totients
            else f"Each of these shares a factor with {base}."
        )
    )
    exponent, multiplier = first_exponent, 1
    if lower_levels:
        lower_modulus = lcm(period, modulus) if has_feedback else period
        exponent = 0
        if lower_modulus > 1:
            lower_congruences = _reduce_tower(lower_levels, first_exponent, lower_modulus, has_feedback, steps)
            # With feedback, each exponent below needs only a few of these congruences, so their merge is not shown.
            exponent = combine_congruences(
                f"x_{{{len(lower_levels)}}}", lower_congruences, [] if has_feedback else steps
            )
        if has_feedback:
            multiplier = exponent
            steps.append(f"For ${symbol}$, each exponent follows from these residues by the Chinese remainder theorem.")
    congruences = []
    for power in prime_powers:
        addend = offset * multiplier % power
        if power in totients:
            reduced_exponent = exponent % totients[power]
            residue = (pow(base, reduced_exponent, power) + addend) % power
            calculation = f"{base}^{{{reduced_exponent}}}" + (f" + {addend}" if addend else "")
            steps.append(rf"Modulo {power}, ${symbol} \equiv {calculation} \equiv {residue}$.")
        else:  # Every exponent is at least 30, which exceeds the exponent of each prime in the modulus.
            residue = addend
            steps.append(
                rf"The power of {base} is a multiple of {power}, so ${format_congruence(symbol, residue, power)}$."
            )
        congruences.append((residue, power))
    return congruences


TASK = Task(
    name="power_tower_remainder",
    subject=Subject.NUMBER_THEORY,
    skills=("modular_exponentiation", "euler_theorem", "chinese_remainder_theorem"),
    levels=(0.35, 4.5),
    generate=generate_instance,
)

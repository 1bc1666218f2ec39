"""Distant digits of a sum of repeating decimals, by shifting each fraction and keeping the carry."""

from fractions import Fraction
from math import floor, gcd, isqrt
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_count, format_number, format_ordinal, format_sum, resolve_choices
from ...mathematics.arithmetic import compute_order, compute_valuation
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    denominators = rng.sample(range(3, 14 + 4 * complexity + complexity**2), 1 + complexity // 4)
    fractions = [Fraction(rng.randrange(1, denominator), denominator) for denominator in denominators]
    position = rng.randint(20, 10 ** (2 + isqrt(complexity))) if complexity else rng.randint(1, 3)
    digit_count = 1 if complexity < 3 else 3
    steps = (
        [
            f"Multiplying by $10^{{{position - 1}}}$ moves the decimal point just before digit {position}, and "
            f"only the fractional part matters."
        ]
        if position > 1
        else []
    )
    shifted = []
    for fraction in fractions:
        numerator, denominator = fraction.as_integer_ratio()
        coprime_part = denominator // gcd(denominator, 10 ** denominator.bit_length())
        if coprime_part == 1:
            return None
        shifted.append(Fraction(numerator * pow(10, position - 1, denominator) % denominator, denominator))
        exponent, reason = position - 1, ""
        if complexity:
            period = compute_order(10, coprime_part)
            preperiod = max(compute_valuation(denominator, 2), compute_valuation(denominator, 5))
            exponent = preperiod + (exponent - preperiod) % period
            start = f" after {format_count(preperiod, 'initial digit')}" if preperiod else ""
            reason = (
                f"The digits of ${format_number(fraction)}$ repeat with period {period}{start}, so the shift is "
                f"equivalent to a shift by {exponent}. "
            )
        if position > 1:
            steps.append(
                rf"{reason}Dividing ${numerator} \cdot 10^{{{exponent}}}$ by {denominator} leaves the fractional "
                rf"part ${format_number(shifted[-1])}$."
            )
    total = sum(shifted, Fraction())
    answer = floor(total % 1 * 10**digit_count)
    precision = digit_count + 2 + len(str(len(fractions)))
    if answer < 10 ** (digit_count - 1) or (total * 10**digit_count).denominator == 1:
        return None
    truncations = [floor(fraction * 10**precision) for fraction in shifted]
    if sum(truncations) // 10 ** (precision - digit_count) != floor(total * 10**digit_count):
        return None
    if len(fractions) > 1:
        if (sum(truncations) + len(fractions)) // 10 ** (precision - digit_count) != floor(total * 10**digit_count):
            return None
        terms = format_sum(_format_decimal(value, precision) for value in truncations)
        steps.append(
            f"To {precision} decimal places these add up to ${terms} = "
            f"{_format_decimal(sum(truncations), precision)}$. The omitted digits are too small to carry into the "
            f"first three places."
        )
    else:
        steps.append(
            rf"Long division gives ${format_number(total)} = {_format_decimal(truncations[0], precision)}\ldots$."
        )
    target = (
        f"the {format_ordinal(position)} digit"
        if digit_count == 1
        else f"the three-digit number formed by digits {position}, {position + 1} and {position + 2}, in that order,"
    )
    statement = resolve_choices(
        f"[[Find|Determine]] {target} [[after|to the right of]] the decimal point in the decimal "
        f"[[expansion|representation]] of ${format_sum(fractions)}$.",
        rng,
    )
    parameters = {"fractions": list(map(str, fractions)), "position": position, "digit_count": digit_count}
    return Instance(statement=statement, answer=answer, steps=steps, parameters=parameters)


def _format_decimal(scaled_value: int, precision: int) -> str:
    return f"{scaled_value // 10**precision}.{scaled_value % 10**precision:0{precision}}"


TASK = Task(
    name="repeating_decimal",
    subject=Subject.PREALGEBRA,
    skills=("repeating_decimals", "fractions", "modular_exponentiation"),
    levels=(0.3, 3.4),
    generate=generate_instance,
)

"""Divisors, orders and congruences."""

from collections.abc import Mapping, Sequence
from math import gcd, isqrt, lcm, prod

from ..formatting import factorise, format_math_list, format_sum

type Congruence = tuple[int, int]  # the residue and the modulus


def is_prime(n: int) -> bool:
    return n > 1 and all(n % divisor for divisor in range(2, isqrt(n) + 1))


PRIMES = tuple(filter(is_prime, range(1000)))


def list_divisors(n: int) -> list[int]:
    divisors = [1]
    for prime, exponent in factorise(n).items():
        divisors = [divisor * prime**power for divisor in divisors for power in range(exponent + 1)]
    return sorted(divisors)


def compute_valuation(n: int, prime: int) -> int:
    """Return the exponent of `prime` in `n`, which must not be 0."""
    exponent = 0
    while n % prime == 0:
        n //= prime
        exponent += 1
    return exponent


def compute_totient(n: int) -> int:
    return prod((prime - 1) * prime ** (exponent - 1) for prime, exponent in factorise(n).items())


def compute_order(base: int, modulus: int) -> int:
    """Return the multiplicative order of `base`, which must be coprime to `modulus`."""
    return next(order for order in list_divisors(compute_totient(modulus)) if pow(base, order, modulus) == 1 % modulus)


def merge_congruences(first: Congruence, second: Congruence) -> Congruence | None:
    """Return the congruence that is equivalent to `first` and `second` together, or None if they conflict."""
    (residue, modulus), (other_residue, other_modulus) = first, second
    divisor = gcd(modulus, other_modulus)
    if (other_residue - residue) % divisor:
        return None
    multiplier = (other_residue - residue) // divisor * pow(modulus // divisor, -1, other_modulus // divisor)
    merged_modulus = lcm(modulus, other_modulus)
    return (residue + modulus * multiplier) % merged_modulus, merged_modulus


def combine_congruences(symbol: str, congruences: Sequence[Congruence], steps: list[str]) -> int:
    """Return the least nonnegative solution of the compatible `congruences`, and append its derivation to `steps`."""
    combined, *remaining = congruences
    results = []
    for congruence in remaining:
        merged = merge_congruences(combined, congruence)
        if merged is None:
            raise ValueError(f"the congruences {combined} and {congruence} have no common solution")
        combined = merged
        results.append(format_congruence(symbol, *combined))
    if results:
        steps.append(f"Combining these in turn by the Chinese remainder theorem gives {format_math_list(results)}.")
    return combined[0]


def format_congruence(left: object, right: object, modulus: int) -> str:
    return rf"{left} \equiv {right} \pmod{{{modulus}}}"


def format_mapping(mapping: Mapping[int, object]) -> str:
    r"""Return the prose `$1 \mapsto 4$ and $2 \mapsto 7$`, in the order of the keys."""
    return format_math_list(rf"{key} \mapsto {mapping[key]}" for key in sorted(mapping))


def format_total(terms: Sequence[int]) -> str:
    """Return `3 + 4 = 7`, or the total alone if there are fewer than two `terms`."""
    return f"{format_sum(terms)} = {sum(terms)}" if len(terms) > 1 else str(sum(terms))

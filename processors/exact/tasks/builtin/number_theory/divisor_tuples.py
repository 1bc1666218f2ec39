"""Tuples of divisors under gcd, lcm and product conditions, by counting exponents along a path or cycle."""

from collections.abc import Callable
from math import isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_math_list, format_matrix, format_product, format_tuple, resolve_choices
from ...mathematics.arithmetic import PRIMES, format_total
from ...protocol import Instance, Task

# Each kind has its statement, its form for exponents, and the predicate on two exponents and the given exponent.
_CONDITIONS: dict[str, tuple[str, str, Callable[[int, int, int], bool]]] = {
    "lcm": (r"\operatorname{{lcm}}({}, {}) = {}", r"\max({}, {}) = {}", lambda x, y, given: max(x, y) == given),
    "gcd": (r"\gcd({}, {}) = {}", r"\min({}, {}) = {}", lambda x, y, given: min(x, y) == given),
    "divisor": (r"{} {} \mid {}", r"{} + {} \le {}", lambda x, y, given: x + y <= given),
    "multiple": (r"{2} \mid {0} {1}", r"{} + {} \ge {}", lambda x, y, given: x + y >= given),
}


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    primes = sorted(rng.sample(PRIMES[:5], 1 + (complexity > 0) + (complexity > 11)))
    exponents = {prime: rng.randint(1 + (complexity > 3) + complexity // 25, 3 + complexity // 25) for prime in primes}
    n = prod(prime**exponent for prime, exponent in exponents.items())
    size = 2 + complexity // 3 if complexity < 21 else 4 + isqrt(complexity)
    is_cyclic = complexity >= 8
    power = 2 + complexity // 40 if is_cyclic else 1  # the product of the tuple must be such a power
    kinds = rng.choices(list(_CONDITIONS)[: 1 + complexity // 2], k=size if is_cyclic else size - 1)
    givens = {
        prime: [_sample_exponent(kind, exponent, complexity, rng) for kind in kinds]
        for prime, exponent in exponents.items()
    }
    steps = ["The conditions act on each prime separately, so count the possible exponents of each prime and multiply."]
    if is_cyclic:
        steps.append(
            f"Each prime's exponents must also add up to a multiple of {power}. In the tables, column $j$ counts the "
            f"choices whose latest exponent is $j$, and row $i$ those whose sum is $i$ modulo {power}, from 0 on."
        )
    counts = []
    for prime, exponent in exponents.items():
        steps.append(
            f"The exponents of {prime} lie between 0 and {exponent}, with "
            f"{_format_conditions(kinds, givens[prime], size, is_for_exponents=True)}."
        )
        counts.append(_count_exponents(kinds, givens[prime], exponent, power, is_cyclic, steps))
        if counts[-1] <= complexity // 2:
            return None
    if len(counts) > 1:
        steps.append(f"The product is ${format_product(counts)} = {prod(counts)}$.")
    values = [prod(prime ** givens[prime][index] for prime in primes) for index in range(len(kinds))]
    variables = format_tuple(f"a_{{{index + 1}}}" for index in range(size))
    conditions = _format_conditions(kinds, values, size, is_for_exponents=False)
    power_name = {2: "square", 3: "cube", 4: "fourth power"}.get(power)
    product_condition = f", and the product of all {size} entries is a perfect {power_name}" if power_name else ""
    statement = resolve_choices(
        f"[[Find|Determine|Compute]] the number of ordered {'pairs' if size == 2 else 'tuples'} ${variables}$ of "
        f"positive divisors of {n}, not necessarily distinct, "
        f"[[such that|for which]] {conditions}{product_condition}.",
        rng,
    )
    parameters = {"n": n, "size": size, "power": power, "conditions": list(zip(kinds, values, strict=True))}
    return Instance(statement=statement, answer=prod(counts), steps=steps, parameters=parameters)


def _sample_exponent(kind: str, exponent: int, complexity: int, rng: Random) -> int:
    """Return a given exponent near the least restrictive value, so that many tuples remain."""
    deviation = rng.choice((0, 0, 1)) if complexity else 0
    return {
        "lcm": exponent - deviation,
        "gcd": deviation,
        "divisor": exponent + deviation,
        "multiple": exponent - deviation,
    }[kind]


def _format_conditions(kinds: list[str], values: list[int], size: int, is_for_exponents: bool) -> str:
    symbol = "e" if is_for_exponents else "a"
    return format_math_list(
        (_CONDITIONS[kind][1] if is_for_exponents else _CONDITIONS[kind][0]).format(
            f"{symbol}_{{{index + 1}}}", f"{symbol}_{{{(index + 1) % size + 1}}}", value
        )
        for index, (kind, value) in enumerate(zip(kinds, values, strict=True))
    )


def _count_exponents(
    kinds: list[str], givens: list[int], exponent: int, power: int, is_cyclic: bool, steps: list[str]
) -> int:
    """Return the number of valid tuples of exponents up to `exponent`, and append its derivation to `steps`."""
    choices = range(exponent + 1)
    terms = []
    for start in choices if is_cyclic else [None]:
        # The first exponent enters the sum when the cycle closes.
        tables = [[[int(row == 0 and start in (None, choice)) for choice in choices] for row in range(power)]]
        for kind, given in zip(kinds, givens, strict=True):
            sources = [[x for x in choices if _CONDITIONS[kind][2](x, y, given)] for y in choices]
            tables.append(
                [[sum(tables[-1][(row - y) % power][x] for x in sources[y]) for y in choices] for row in range(power)]
            )
        terms.append(sum(tables[-1][0]) if start is None else tables[-1][0][start])
        chain = r" \to ".join(format_matrix(table) if is_cyclic else format_tuple(table[0]) for table in tables[1:])
        steps.append(
            f"After each condition, the counts by the value of the latest exponent are ${chain}$."
            if start is None
            else (
                f"If $e_1 = {start}$, which is summed last, the tables are ${chain}$. The cycle must "
                f"close at {start} in row 0, which leaves {terms[-1]}."
            )
        )
    steps.append(f"The total for this prime is ${format_total(terms)}$.")
    return sum(terms)


TASK = Task(
    name="divisor_tuples",
    subject=Subject.NUMBER_THEORY,
    skills=("gcd_and_lcm", "prime_factorization", "transfer_matrix"),
    levels=(0.9, 5.0),
    generate=generate_instance,
)

"""Operators for divisibility, primes, bases and congruences."""

import math
from collections import Counter

from .....schemas.problem import Strategy, Subject
from ..operators import OperatorRegistry, Step, increasing, literal, positive, require
from ..templates import format_list
from ..values import Number, factorise

operator = OperatorRegistry(Subject.NUMBER_THEORY)


def _format_factorisation(exponents: Counter[int]) -> str:
    return r" \cdot ".join(f"{prime}^{{{exponent}}}" for prime, exponent in exponents.items())


def _format_product(factors: list[int]) -> str:
    return r" \cdot ".join(map(str, factors))


def _compute_legendre_terms(n: int, prime: int) -> list[int]:
    """Return the terms of Legendre's formula, whose sum is the exponent of `prime` in n factorial."""
    return [n // prime**power for power in range(1, 12) if prime**power <= n]


@operator(
    0.17,
    (positive(7, 500), positive(3, 15)),
    "the remainder when @n is divided by @m",
    "the remainder [[on dividing|left after dividing]] @n by @m",
    "@who packs @n @things into [[bags|boxes]] of @m, filling as many as possible. >> the number of @things left over",
    "@who puts @n @things into equal rows of @m, making as many full rows as possible. How many are left over?",
    "[[When @n is divided by @m, what is the remainder?|Divide @n by @m. What is the remainder?]]",
    "[[@n leaves a remainder of @value when divided by @m|dividing @n by @m leaves a remainder of @value]]",
    "@who packs @n @things into [[bags|boxes]] of @m, filling as many as possible. >> @who has @value left over",
)
def remainder(n: int, m: int) -> Step:
    return Step(
        n % m,
        r"Since $@n = @m \cdot @quotient + @value$, the remainder is $@value$.",
        is_suitable=n > m,
        quotient=n // m,
    )


@operator(
    0.15,
    (positive(3, 15), positive(7, 300)),
    "the [[smallest|least|first]] multiple of @m that is [[greater|larger]] than @n",
    "the [[smallest|least]] [[integer|whole number]] above @n that is divisible by @m",
    "[[Which|What]] multiple of @m comes first after @n?",
    "@who has more than @n @things, in full [[bags|boxes]] of @m. What is the least number that @who can have?",
)
def next_multiple(m: int, n: int) -> Step:
    solution = (
        r"The multiple $@m \cdot @quotient = @previous$ does not exceed @n. The next is $@previous + @m = @value$."
    )
    return Step(n // m * m + m, solution, is_suitable=n > m, quotient=n // m, previous=n // m * m)


@operator(
    0.35,
    (positive(6, 200), positive(8, 200)),
    "the greatest common [[divisor|factor]] of @a and @b",
    "the largest integer that divides both @a and @b",
    r"$\gcd(@a, @b)$",
    "@who cuts two ribbons, @a cm and @b cm long, into pieces all of one length, with nothing left over. "
    "What is the greatest possible length of a piece, in centimetres?",
    harder_than=(remainder, Strategy.DIMENSIONALITY),
)
def gcd(a: int, b: int) -> Step:
    solution = "Factor both: $@a = @left$ and $@b = @right$. The greatest factor that they share is $@value$."
    value = math.gcd(a, b)
    return Step(
        value,
        solution,
        is_suitable=value > 1,
        left=_format_factorisation(factorise(a)),
        right=_format_factorisation(factorise(b)),
    )


@operator(
    0.45,
    (positive(4, 60), positive(6, 60)),
    "the [[least|lowest]] common multiple of @a and @b",
    "the smallest positive integer that is divisible by both @a and @b",
    "@who swims every @a days and [[runs|cycles]] every @b days, and did both today. "
    "In how many days will @who next do both on the same day?",
    harder_than=(next_multiple, Strategy.DIMENSIONALITY),
)
def lcm(a: int, b: int) -> Step:
    divisor = math.gcd(a, b)
    solution = r"Since $\gcd(@a, @b) = @divisor$, the least common multiple is $@a \cdot @b \div @divisor = @value$."
    return Step(a * b // divisor, solution, is_suitable=divisor > 1, divisor=divisor)


@operator(
    1.9,
    (literal(2, 3), positive(12, 120), positive(12, 120)),
    r"$\gcd(@base^{@a} - 1, @base^{@b} - 1)$",
    "the largest integer that divides both $@base^{@a} - 1$ and $@base^{@b} - 1$",
    harder_than=(gcd, Strategy.ABSTRACTION),
)
def gcd_of_powers(base: int, a: int, b: int) -> Step:
    exponent = math.gcd(a, b)
    solution = (
        "A step of Euclid's algorithm on these numbers is a step of Euclid's algorithm on the exponents. "
        r"Since $\gcd(@a, @b) = @exponent$, the result is $@base^{@exponent} - 1 = @value$."
    )
    return Step(base**exponent - 1, solution, is_suitable=2 < exponent < 11, exponent=exponent)


@operator(
    0.35,
    (positive(10, 999),),
    "the [[largest|greatest]] prime [[factor|divisor]] of @n",
    "the [[largest|greatest]] prime that divides @n",
    harder_than=(remainder, Strategy.INVERSE),
)
def largest_prime_factor(n: int) -> Step:
    prime_exponents = factorise(n)
    solution = "Since $@n = @primes$, the largest prime factor is $@value$."
    return Step(
        max(prime_exponents),
        solution,
        is_suitable=len(prime_exponents) > 1 and max(prime_exponents) < 40,
        primes=_format_factorisation(prime_exponents),
    )


@operator(
    0.6,
    (positive(10, 999),),
    "the number of positive [[divisors|factors]] of @n",
    "How many positive [[divisors|factors]] does @n have?",
    "How many positive integers divide @n [[exactly|with no remainder]]?",
    harder_than=(largest_prime_factor, Strategy.STATE_EXPLOSION),
)
def divisor_count(n: int) -> Step:
    prime_exponents = factorise(n)
    choice_counts = [exponent + 1 for exponent in prime_exponents.values()]
    solution = (
        "We have $@n = @primes$. A divisor picks an exponent for each prime, from 0 up, in $@choices = @value$ ways."
    )
    is_suitable = len(prime_exponents) > 1 and max(prime_exponents) < 30
    return Step(
        math.prod(choice_counts),
        solution,
        is_suitable,
        primes=_format_factorisation(prime_exponents),
        choices=_format_product(choice_counts),
    )


@operator(
    0.9,
    (positive(12, 600),),
    "the sum of [[all |]]the positive [[divisors|factors]] of @n",
    harder_than=(divisor_count, Strategy.DIMENSIONALITY),
)
def divisor_sum(n: int) -> Step:
    prime_exponents = factorise(n)
    powers = [[prime**power for power in range(exponent + 1)] for prime, exponent in prime_exponents.items()]
    product = "".join(f"({' + '.join(map(str, row))})" for row in powers)
    solution = "We have $@n = @primes$. Each divisor appears once in the expansion of $@product = @value$."
    is_suitable = len(prime_exponents) > 1 and max(prime_exponents) < 30
    return Step(
        math.prod(map(sum, powers)),
        solution,
        is_suitable,
        primes=_format_factorisation(prime_exponents),
        product=product,
    )


@operator(
    1.25,
    (positive(20, 999),),
    "the number of positive integers up to @n that are relatively prime to @n",
    "the number of fractions in lowest terms between 0 and 1 that have denominator @n",
    harder_than=(divisor_count, Strategy.THEOREM_DISGUISE),
)
def totient(n: int) -> Step:
    prime_exponents = factorise(n)
    fractions = r" \cdot ".join(rf"\frac{{{prime - 1}}}{{{prime}}}" for prime in prime_exponents)
    solution = (
        r"We count the numbers up to $@n = @primes$ that none of its primes divides: $@n \cdot @fractions = @value$."
    )
    value = n // math.prod(prime_exponents) * math.prod(prime - 1 for prime in prime_exponents)
    return Step(
        value,
        solution,
        is_suitable=len(prime_exponents) > 1 and max(prime_exponents) < 30,
        primes=_format_factorisation(prime_exponents),
        fractions=fractions,
    )


@operator(
    1.7,
    (positive(6, 16),),
    "the number of perfect squares that divide $@n!$",
    "How many positive divisors of $@n!$ are perfect squares?",
    harder_than=(divisor_count, Strategy.DIMENSIONALITY),
)
def square_divisors(n: int) -> Step:
    prime_exponents = factorise(math.factorial(n))
    choice_counts = [exponent // 2 + 1 for exponent in prime_exponents.values() if exponent > 1]
    solution = (
        "We have $@n! = @primes$. A square divisor picks an even exponent for each prime, in $@choices = @value$ ways."
    )
    return Step(
        math.prod(choice_counts),
        solution,
        primes=_format_factorisation(prime_exponents),
        choices=_format_product(choice_counts),
    )


@operator(
    2.1,
    (positive(6, 200),),
    r"the number of ordered pairs $(@x, @y)$ of positive integers with $\frac{1}{@x} + \frac{1}{@y} = \frac{1}{@n}$",
    "How many ordered pairs $(@x, @y)$ of positive integers satisfy $@x@y = @n*(@x + @y)$?",
    harder_than=(square_divisors, Strategy.THEOREM_DISGUISE),
)
def unit_fraction_pairs(n: int) -> Step:
    prime_exponents = factorise(n * n)
    choice_counts = [exponent + 1 for exponent in prime_exponents.values()]
    solution = (
        "The equation rearranges to $(@x - @n)(@y - @n) = @n^2$, and both factors must be positive. "
        "So there is one pair for each divisor of $@n^2 = @primes$, which makes $@choices = @value$."
    )
    return Step(
        math.prod(choice_counts),
        solution,
        is_suitable=len(prime_exponents) > 1,
        primes=_format_factorisation(prime_exponents),
        choices=_format_product(choice_counts),
    )


@operator(
    0.5,
    (literal(11, 777), positive(3, 9)),
    "the base-ten value of $@digits_{@base}$",
    "the value in base ten of the base-@base numeral @digits",
    "[[Convert $@digits_{@base}$ to|Write $@digits_{@base}$ in]] base ten.",
    "the base-@base numeral @digits [[stands for|represents]] the base-ten number @value",
    harder_than=(remainder, Strategy.ABSTRACTION),
)
def from_base(digits: int, base: Number) -> Step:
    digit_powers = [(int(digit), power) for power, digit in enumerate(reversed(str(digits))) if digit != "0"][::-1]
    require(max(digit_powers)[0] < base)
    terms = " + ".join(rf"{digit} \cdot @base^{{{power}}}" if power else str(digit) for digit, power in digit_powers)
    return Step(sum(digit * base**power for digit, power in digit_powers), f"By place value, it is ${terms} = @value$.")


def _compute_power_cycle(a: int, m: int) -> list[int]:
    """Return one period of the powers of `a` modulo `m`, starting from the first power."""
    cycle = [a % m]
    while (next_power := cycle[-1] * a % m) not in cycle:
        cycle.append(next_power)
    require(next_power == cycle[0])
    return cycle


_CYCLE_SOLUTION = (
    "The remainders of the powers of @a on division by @m run @cycle, and then repeat with period @period. "
)


def _compute_power_remainder(a: int, n: int, m: int, is_suitable: bool = True) -> Step:
    cycle = _compute_power_cycle(a, m)
    solution = (
        _CYCLE_SOLUTION + "After some whole cycles, the exponent @n lands on the @position# of them, which is $@value$."
    )
    position = (n - 1) % len(cycle) + 1
    is_suitable = is_suitable and 1 < len(cycle) < 9
    return Step(
        cycle[position - 1], solution, is_suitable, m=m, cycle=format_list(cycle), period=len(cycle), position=position
    )


@operator(
    0.75,
    (positive(2, 49), positive(10, 2030)),
    "the [[units|last|ones]] digit of $@a^{@n}$",
    harder_than=(remainder, Strategy.THEOREM_DISGUISE),
)
def units_digit(a: int, n: int) -> Step:
    return _compute_power_remainder(a, n, 10)


@operator(
    1.15,
    (positive(2, 49), positive(10, 2030), positive(5, 19)),
    "the remainder when $@a^{@n}$ is divided by @m",
    harder_than=(units_digit, Strategy.ABSTRACTION),
)
def power_remainder(a: int, n: int, m: int) -> Step:
    return _compute_power_remainder(a, n, m, is_suitable=m != 10)


@operator(
    2.0,
    (positive(2, 49), positive(3, 19), positive(10, 99), positive(7, 31)),
    "the remainder when $@a^{@b^{@n}}$ is divided by @m",
    harder_than=(power_remainder, Strategy.DIMENSIONALITY),
)
def tower_remainder(a: int, b: int, n: int, m: int) -> Step:
    cycle = _compute_power_cycle(a, m)
    require(3 < len(cycle) < 11, b % len(cycle) > 1)
    exponent_cycle = _compute_power_cycle(b, len(cycle))
    position = exponent_cycle[(n - 1) % len(exponent_cycle)]
    solution = _CYCLE_SOLUTION + (
        r"Modulo @period, the powers of @b run @inner and then repeat, so $@b^{@n} \equiv @position \pmod{@period}$. "
        "We want the @position# remainder in the first list, which is $@value$."
    )
    template_values = {
        "cycle": format_list(cycle),
        "period": len(cycle),
        "inner": format_list(exponent_cycle),
        "position": position,
    }
    return Step(cycle[position - 1], solution, is_suitable=len(exponent_cycle) > 1, **template_values)


@operator(
    1.05,
    (positive(1, 6), positive(3, 9), positive(1, 12), positive(5, 17)),
    "the [[smallest|least]] positive integer that leaves a remainder of @r when divided by @m and a remainder of @s "
    "when divided by @n",
    r"the least positive integer $@x$ with $@x \equiv @r \pmod{@m}$ and $@x \equiv @s \pmod{@n}$",
    harder_than=(lcm, Strategy.INVERSE),
)
def two_remainders(r: int, m: int, s: int, n: int) -> Step:
    require(r < m, s < n, math.gcd(m, n) == 1)
    value = next(x for x in range(s, m * n + s, n) if x % m == r)
    solution = (
        "The numbers with remainder @s modulo @n begin @candidates. The first with remainder @r modulo @m is $@value$."
    )
    return Step(value, solution, is_suitable=m < n and value > s, candidates=format_list(list(range(s, value + 1, n))))


@operator(
    1.7,
    (positive(3, 12), positive(5, 25)),
    "the largest integer that cannot be written as $@a*@x + @b*@y$ with $@x$ and $@y$ nonnegative integers",
    "@who has an unlimited supply of @a-cent and @b-cent stamps. "
    ">> the greatest whole number of cents that cannot be made exactly",
    harder_than=(two_remainders, Strategy.EDGE_CASES),
)
def largest_unreachable(a: int, b: int) -> Step:
    require(math.gcd(a, b) == 1)
    solution = (
        r"As @a and @b are coprime, the multiples $0, @b, \ldots, @last$ of @b each start a different remainder modulo "
        "@a, and adding @a reaches every later number with that remainder. The last gap is $@last - @a = @value$."
    )
    return Step(a * b - a - b, solution, is_suitable=a < b, last=(a - 1) * b)


@operator(
    1.1,
    (positive(26, 600),),
    "the number of [[zeros at the end|trailing zeros]] of $@n!$",
    "the largest integer $@j$ for which $10^{@j}$ divides $@n!$",
    harder_than=(largest_prime_factor, Strategy.THEOREM_DISGUISE),
)
def factorial_zeros(n: int) -> Step:
    terms = _compute_legendre_terms(n, 5)
    solution = (
        "Each factor of 10 needs a 2 and a 5, and fives are scarcer. "
        "Counting the multiples of each power of 5 up to @n gives $@terms = @value$."
    )
    return Step(sum(terms), solution, terms=" + ".join(map(str, terms)))


@operator(
    1.9,
    (positive(26, 600), positive(12, 72)),
    "the number of zeros at the end of $@n!$ when it is written in base @base",
    "the largest integer $@j$ for which $@base^{@j}$ divides $@n!$",
    harder_than=(factorial_zeros, Strategy.EDGE_CASES),
)
def factorial_zeros_in_base(n: int, base: int) -> Step:
    base_exponents = factorise(base)
    factorial_exponents = Counter({prime: sum(_compute_legendre_terms(n, prime)) for prime in base_exponents})
    copy_counts = [factorial_exponents[prime] // base_exponents[prime] for prime in base_exponents]
    solution = (
        "We have $@base = @required$. By Legendre's formula these primes occur in $@n!$ as $@available$, "
        "enough for @copies copies, respectively. The smaller number is $@value$."
    )
    is_suitable = len(base_exponents) == 2 and base_exponents.total() > 2
    return Step(
        min(copy_counts),
        solution,
        is_suitable,
        required=_format_factorisation(base_exponents),
        available=_format_factorisation(factorial_exponents),
        copies=format_list(copy_counts),
    )


@operator(
    2.0,
    (increasing(3, 25), increasing(2, 99)),
    "the largest integer $@j$ for which $@j + @a$ divides $@j^2 + @b$",
    r"the greatest integer $@j$ such that $\frac{@j^2 + @b}{@j + @a}$ is an integer",
    "@value is the largest integer $@j$ for which $@j + @a$ divides $@j^2 + @b$",
    harder_than=(power_remainder, Strategy.INVERSE),
)
def largest_dividing_shift(a: Number, b: Number) -> Step:
    solution = (
        r"Modulo $@j + @a$ we have $@j \equiv -@a$, so $@j + @a$ must divide $@a^2 + @b = @dividend$. "
        "The largest choice is $@j + @a = @dividend$, so $@j = @value$."
    )
    return Step(abs(a * a + b) - a, solution, dividend=a * a + b)

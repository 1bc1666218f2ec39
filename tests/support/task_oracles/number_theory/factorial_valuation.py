"""Multiplies the product out and divides it repeatedly."""

from itertools import count
from math import comb, factorial, prod

MAX_COMPLEXITY = 12


def multiply_factors(factors):
    functions = {
        "binomial": comb,
        "odd_product": lambda n, _: prod(range(1, n + 1, 2)),
        "superfactorial": lambda n, _: prod(map(factorial, range(n + 1))),
        "power_differences": lambda n, a: prod(a**j - 1 for j in range(1, n + 1)),
        "power_sums": lambda n, a: prod(i * i + a * j**3 for i in range(1, n + 1) for j in range(1, n + 1)),
    }
    return prod(functions[kind](n, a) for kind, n, a in factors)


def compute_answer(base, n, factors):
    product = factorial(n) * multiply_factors(factors)
    return next(k for k in count() if product % base ** (k + 1))


def list_inverse_answers(base, power, factors):
    modulus = base**power
    remainder = multiply_factors(factors) % modulus
    return [next(n for n in count(1) if (remainder := remainder * n % modulus) == 0)]

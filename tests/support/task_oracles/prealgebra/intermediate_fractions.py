from fractions import Fraction
from math import gcd

MAX_COMPLEXITY = 20


def compute_answer(lower, upper, rank):
    (a, b), (c, d) = Fraction(lower).as_integer_ratio(), Fraction(upper).as_integer_ratio()
    fractions, denominator = [], 0
    while len(fractions) < rank:
        denominator += 1
        numerators = range(a * denominator // b + 1, (c * denominator - 1) // d + 1)
        fractions += [Fraction(numerator, denominator) for numerator in numerators if gcd(numerator, denominator) == 1]
    return fractions[rank - 1]

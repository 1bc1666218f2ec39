"""Evaluates the function at every possible jump."""

from fractions import Fraction

MAX_COMPLEXITY = 12


def compute_answer(multipliers, bound, weights=None):
    ratios = [Fraction(multiplier).as_integer_ratio() for multiplier in multipliers]
    terms = list(zip(weights or [1] * len(ratios), ratios, strict=True))
    points = [(j * q, p) for p, q in ratios for j in range(Fraction(bound) * p // q + 1)]
    return len({sum(weight * (p * a // (q * b)) for weight, (p, q) in terms) for a, b in points})

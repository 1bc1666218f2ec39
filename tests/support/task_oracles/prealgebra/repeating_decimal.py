from fractions import Fraction

MAX_COMPLEXITY = 8


def compute_answer(fractions, position, digit_count):
    total = sum(map(Fraction, fractions))
    return total.numerator * 10 ** (position + digit_count - 1) // total.denominator % 10**digit_count

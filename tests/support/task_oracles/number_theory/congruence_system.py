from math import lcm

MAX_COMPLEXITY = 8


def compute_answer(conditions):
    solutions, period = [0], 1
    for coefficients, remainder, modulus in conditions:
        candidates = [x for start in solutions for x in range(start, lcm(period, modulus), period)]
        solutions = [
            x
            for x in candidates
            if sum(value * x**degree for degree, value in enumerate(coefficients)) % modulus == remainder
        ]
        period = lcm(period, modulus)
    return min(x or period for x in solutions)

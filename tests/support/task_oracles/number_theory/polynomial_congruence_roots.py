import numpy as np

MAX_COMPLEXITY = 12


def compute_answer(prime_powers, coefficients=(), terms=()):
    if terms:
        ((prime, exponent),) = prime_powers
        x, y = np.ogrid[: prime**exponent, : prime**exponent]
        return int((sum(value * x**i * y**j for i, j, value in terms) % prime**exponent == 0).sum())
    total = 1
    for prime, exponent in prime_powers:
        roots = [0]
        for power in range(exponent):
            candidates = [root + digit * prime**power for root in roots for digit in range(prime)]
            roots = [
                x
                for x in candidates
                if sum(value * x**degree for degree, value in enumerate(coefficients)) % prime ** (power + 1) == 0
            ]
        total *= len(roots)
    return total

from math import gcd, lcm

MAX_COMPLEXITY = 12
PRIMES = [prime for prime in range(2, 200) if all(prime % divisor for divisor in range(2, prime))]


def compute_answer(levels, exponent, modulus, has_feedback):
    *lower_levels, (base, offset) = levels
    if not lower_levels:
        return (base**exponent + offset) % modulus
    period = lcm(*(find_period(base, gcd(modulus, prime**30)) for prime in PRIMES))
    previous = compute_answer(lower_levels, exponent, lcm(period, modulus), has_feedback)
    return (pow(base, 30 + (previous - 30) % period, modulus) + offset * (previous if has_feedback else 1)) % modulus


def find_period(base, modulus):
    # The preperiod is below 30 and the exponent is not, so the cycle through base**30 determines the power.
    cycle = [pow(base, 30, modulus)]
    while (value := cycle[-1] * base % modulus) != cycle[0]:
        cycle.append(value)
    return len(cycle)

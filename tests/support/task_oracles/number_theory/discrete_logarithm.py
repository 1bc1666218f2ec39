MAX_COMPLEXITY = 8


def compute_answer(base, residue, prime):
    exponent, power = 1, base % prime
    while power != residue:
        exponent, power = exponent + 1, power * base % prime
    return exponent

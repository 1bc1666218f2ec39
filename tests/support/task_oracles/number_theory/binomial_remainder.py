from math import comb

MAX_COMPLEXITY = 12


def compute_answer(n, modulus, k=None, residue=None):
    if residue is None:
        return comb(n, k) % modulus
    coefficient, match_count = 1, 0
    for index in range(n + 1):
        match_count += coefficient % modulus == residue
        coefficient = coefficient * (n - index) // (index + 1)
    return match_count

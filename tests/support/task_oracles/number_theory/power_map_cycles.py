MAX_COMPLEXITY = 5


def compute_answer(modulus, exponent, fixed_only):
    if fixed_only:
        return sum(pow(x, exponent, modulus) == x for x in range(modulus))
    origins, cycle_count = {}, 0
    for start in range(modulus):
        x = start
        while x not in origins:
            origins[x] = start
            x = pow(x, exponent, modulus)
            cycle_count += origins.get(x) == start
    return cycle_count

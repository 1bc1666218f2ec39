MAX_COMPLEXITY = 12


def compute_answer(a, b, m, n, index_power, floor_power):
    return sum(k**index_power * ((a * k + b) // m) ** floor_power for k in range(n + 1))

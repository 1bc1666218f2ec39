MAX_COMPLEXITY = 8


def compute_answer(rows, multipliers, prime, exponent):
    valuations = [0]  # of each factorial
    for n in range(1, rows[-1] + 1):
        valuations.append(n // prime + valuations[n // prime])
    totals = [0] * (rows[0] + 1)
    for n, multiplier in zip(rows, multipliers, strict=True):
        totals = [
            total + valuations[n] - valuations[k] - valuations[n - k]
            for k, total in zip(range(0, n + 1, multiplier), totals, strict=False)
        ]
    return totals.count(exponent)

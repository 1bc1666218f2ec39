MAX_COMPLEXITY = 8


def compute_answer(multiple, divisor_count, rank):
    smallest = {divisor_count: [1]}  # the `rank` smallest products, by the divisor count that is still missing
    for prime in (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37):
        products = {}
        for missing_count, values in smallest.items():
            for exponent in range(missing_count):
                if missing_count % (exponent + 1) == 0 and multiple % prime ** (exponent + 1):
                    power = prime**exponent
                    products.setdefault(missing_count // (exponent + 1), []).extend(value * power for value in values)
        smallest = {missing_count: sorted(values)[:rank] for missing_count, values in products.items()}
    return smallest[1][rank - 1]

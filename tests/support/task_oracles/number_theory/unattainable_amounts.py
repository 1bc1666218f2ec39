MAX_COMPLEXITY = 12


def compute_answer(values, asks_for_count, way_count=1):
    counts = [1] + [0] * (way_count * values[0] * values[1])
    for value in values:
        for total in range(value, len(counts)):
            counts[total] += counts[total - value]
    gaps = [total for total in range(1, len(counts)) if counts[total] < way_count]
    return len(gaps) if asks_for_count else max(gaps)

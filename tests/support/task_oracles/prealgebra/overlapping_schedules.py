from collections import Counter

MAX_COMPLEXITY = 20


def compute_answer(starts, periods, day_count, multiplicity):
    event_counts = Counter(
        day for start, period in zip(starts, periods, strict=True) for day in range(start, day_count + 1, period)
    )
    return list(event_counts.values()).count(multiplicity)

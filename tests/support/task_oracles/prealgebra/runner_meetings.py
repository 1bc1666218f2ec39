from itertools import combinations

MAX_COMPLEXITY = 10


def compute_answer(velocities, length, duration, group_size):
    times = set()
    for first, second, *others in combinations(velocities, group_size):
        difference = abs(first - second)
        for lap_count in range(1, difference * duration // length + 1):
            if all((other - first) * lap_count % difference == 0 for other in others):
                times.add(lap_count * length / difference)  # equal quotients of integers round to the same float
    return len(times)

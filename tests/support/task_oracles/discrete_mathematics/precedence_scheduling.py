"""Simulates the schedule, finding each finishing time from the work that is still pending."""

MAX_COMPLEXITY = 20


def is_valid(values, durations, weights, due_times, constraints, max_penalty):
    pending, penalty = set(range(1, len(durations) + 1)), 0
    for job in values:
        if job not in pending or any(first in pending for first, second in constraints if second == job):
            return False
        pending.remove(job)
        lateness = sum(durations) - sum(durations[other - 1] for other in pending) - due_times[job - 1]
        penalty += weights[job - 1] * max(lateness, -lateness)
    return not pending and penalty <= max_penalty

"""Measures of a task's quality, shared by the tests and `benchmarks/tasks.py`."""

from collections import Counter

from funicular.processors.exact.tasks.sampling import format_answer

MAX_GUESS_RATE = 0.2
MIN_GUESS_COMPLEXITY = 3


def compute_guess_rate(task, instances):
    """Return the highest score on `instances` of a constant guess. A construction is tried with five guesses."""
    answer_counts = Counter(map(format_answer, instances))
    if task.check is None:
        return max(answer_counts.values()) / len(instances)
    guesses = [answer for answer, _ in answer_counts.most_common(5)]
    scores = (sum(task.check(instance.parameters, guess) for instance in instances) for guess in guesses)
    return max(scores) / len(instances)

"""Simulates the circle with a deque."""

from collections import deque

MAX_COMPLEXITY = 20


def compute_answer(person_count, counts, start):
    circle = deque(range(1, person_count + 1))
    circle.rotate(1 - start)
    for index in range(person_count - 1):
        circle.rotate(-counts[index % len(counts)])
        circle.pop()
    return circle[0]


def list_inverse_answers(person_count, counts, survivor):
    offset = compute_answer(person_count, counts, 1) - 1  # the game is invariant under rotation
    return [start for start in range(1, person_count + 1) if (start + offset - survivor) % person_count == 0]

"""Adds one group at a time, whose members join distinct teams or start new ones."""

from collections import Counter
from itertools import combinations
from math import perm

MAX_COMPLEXITY = 12


def compute_answer(person_count, team_sizes, group_sizes):
    counts, unassigned_count = Counter({(): 1}), person_count  # by the sorted sizes of the teams so far
    deficits = [min(size - taken for size in team_sizes if size >= taken) for taken in range(max(team_sizes) + 1)]
    for group_size in sorted(group_sizes, reverse=True) + [1] * (person_count - sum(group_sizes)):
        previous, counts = counts, Counter()
        unassigned_count -= group_size
        for teams, count in previous.items():
            open_indexes = [index for index, size in enumerate(teams) if size < max(team_sizes)]
            for joining_count in range(group_size + 1):
                for joined in combinations(open_indexes, joining_count):
                    sizes = [size + (i in joined) for i, size in enumerate(teams)] + [1] * (group_size - joining_count)
                    if sum(deficits[size] for size in sizes) <= unassigned_count:
                        counts[tuple(sorted(sizes))] += count * perm(group_size, joining_count)
    return counts.total()

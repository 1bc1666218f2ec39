"""Relaxes the moves backward from the target until no cost improves."""

from math import inf

MAX_COMPLEXITY = 12


def compute_answer(start, end, costs):
    remaining_costs, queue = {end: 0}, [end]
    for position in queue:
        for (source, target), cost in costs.items():
            disk = position.find(target)
            if disk >= 0 and source not in position[:disk]:
                predecessor, total = position[:disk] + source + position[disk + 1 :], remaining_costs[position] + cost
                if total < min(remaining_costs.get(predecessor, inf), remaining_costs.get(start, inf)):
                    remaining_costs[predecessor] = total
                    queue.append(predecessor)
    return remaining_costs[start]

"""The cheapest transfer between Tower of Hanoi positions, by recursion on the largest disk or shortest paths."""

from collections import defaultdict
from functools import cache
from heapq import heappop, heappush
from itertools import groupby, pairwise, permutations
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_list,
    format_math_list,
    format_power,
    format_sum,
    resolve_choices,
)
from ...protocol import Instance, Task

_PEGS = "ABC"


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity >= 10:
        return _generate_with_four_pegs(complexity, rng)
    disk_count = 2 + complexity * 3 // 5
    start = "".join(rng.choices(_PEGS, k=disk_count))
    end = "".join(rng.choices(_PEGS, k=disk_count)) if complexity >= 5 else rng.choice(_PEGS) * disk_count
    costs = {a + b: rng.randint(1, 2 + min(3 * complexity, 18)) if complexity else 1 for a, b in permutations(_PEGS, 2)}
    if start[-1] == end[-1]:
        return None
    steps = [
        "Write a position as the pegs of disks 1, 2, and so on, with $A^k$ for $k$ disks on A. The largest disk can "
        "move only when all smaller ones are on the third peg, and it never gains by returning to a peg. So it stays "
        "where it is if that is its target, and otherwise goes there directly or by way of the third peg. Each option "
        "splits into transfers of the smaller disks."
    ]
    derivations: dict[int, list[str]] = defaultdict(list)

    @cache
    def compute_cost(source: str, target: str) -> int:
        if source == target:
            return 0
        a, b, smaller_count = source[-1], target[-1], len(source) - 1
        if a == b:
            return compute_cost(source[:-1], target[:-1])
        (c,) = set(_PEGS) - {a, b}
        options = []
        for route in ((a, b), (a, c, b)):
            towers = [peg * smaller_count for move in pairwise(route) for peg in _PEGS if peg not in move]
            transfers = [compute_cost(*pair) for pair in pairwise((source[:-1], *towers, target[:-1]))]
            options.append([costs[u + v] for u, v in pairwise(route)] + list(filter(None, transfers)))
        cost = min(map(sum, options))
        direct, indirect = (format_sum(option).replace(" ", "") for option in options)
        derivations[len(source)].append(
            rf"{_format_position(source)} \to {_format_position(target)}$ costs $\min({direct}, {indirect}) = {cost}"
        )
        return cost

    answer = compute_cost(start, end)
    steps += [
        f"With {format_count(count, 'disk')}, {format_math_list(items)}."
        for count, items in sorted(derivations.items())
    ]
    return _create_instance(start, end, costs, answer, steps, rng)


def _generate_with_four_pegs(complexity: int, rng: Random) -> Instance:
    state_count = 40 + complexity**2 * 7 // 10
    disk_count = next(count for count in range(4, 9) if 4**count * 7 // 8 >= state_count)
    # The cycle makes every position reachable, and the few other moves leave no standard recursion.
    cycle = ["AB", "BC", "CD", "DA"]
    others = [a + b for a, b in permutations("ABCD", 2) if a + b not in cycle]
    costs = {move: rng.randint(1, 9) for move in sorted(cycle + rng.sample(others, rng.randint(1, 2)))}
    start = "".join(rng.choices("ABCD", k=disk_count))
    queue, distances = [(0, start)], {}
    while len(distances) < state_count:
        distance, position = heappop(queue)
        if position not in distances:
            distances[position] = distance
            for move, cost in costs.items():
                if (disk := position.find(move[0])) >= 0 and move[1] not in position[:disk]:
                    heappush(queue, (distance + cost, position[:disk] + move[1] + position[disk + 1 :]))
    steps = [
        "With four pegs, the smaller disks can be spread out when a large one moves, so the usual recursion fails. "
        "Write a position as the pegs of disks 1, 2, and so on.",
        "Find the least cost of each position in increasing order (Dijkstra's algorithm): among the unlisted positions "
        "one move from a listed one, list those with the least total cost next. Stop at the target.",
        *(
            f"Cost {distance}: {', '.join(positions)}."
            for distance, positions in groupby(distances, distances.__getitem__)
        ),
    ]
    end, answer = distances.popitem()
    return _create_instance(start, end, costs, answer, steps, rng)


def _create_instance(
    start: str, end: str, costs: dict[str, int], answer: int, steps: list[str], rng: Random
) -> Instance:
    has_four_pegs, has_prices = "DA" in costs, set(costs.values()) != {1} or "DA" in costs
    prices = format_list(f"{cost} from {move[0]} to {move[1]}" for move, cost in costs.items())
    rule = f"A move costs {prices}{'; no other move is allowed' * has_four_pegs}. " * has_prices
    goal = f"all the disks on {end[0]}" if len(set(end)) == 1 else f"them on {', '.join(end)}, respectively"
    statement = (
        f"Disks 1 to {len(start)}, from smallest to largest, are on the pegs {', '.join(start)}, respectively. There "
        f"are {'four pegs, A, B, C and D' if has_four_pegs else 'three pegs, A, B and C'}. A move [[takes|transfers]] "
        f"the top disk of a peg to another peg, and no disk ever lies on a smaller one. {rule}[[Find|Determine]] the "
        f"[[least|minimum]] {'total cost' if has_prices else 'number of moves'} needed to have {goal}."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=answer,
        steps=steps,
        parameters={"start": start, "end": end, "costs": costs},
    )


def _format_position(position: str) -> str:
    return format_power(position[0], len(position)) if len(set(position)) == 1 else position


TASK = Task(
    name="hanoi_distance",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("recursion", "optimization"),
    levels=(0.7, 4.2),
    generate=generate_instance,
    related=("postman_route",),
)

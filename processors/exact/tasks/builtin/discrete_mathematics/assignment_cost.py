"""The cheapest one-to-one assignment, or the number of cheap ones, by the Hungarian method and its dual."""

from collections import Counter
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_math_list, format_matrix, format_sum, format_tuple, resolve_choices
from ...mathematics.graphs import Edge
from ...mathematics.state_tables import compute_state_budget, format_table, format_vector, is_too_long
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = min(2 + (complexity + 1) // 2, 7 + complexity // 10, 14)
    # A product term makes all rows prefer the same columns, which defeats greedy choices.
    row_factors, column_factors = ([rng.randint(1, 1 + size // 2) for _ in range(size)] for _ in range(2))
    costs = [[a * b + rng.randint(0, 3 * size) for b in column_factors] for a in row_factors]
    agent, job = rng.choice((("worker", "job"), ("truck", "route"), ("machine", "order")))
    max_cost = None
    if size == 2:
        options = (costs[0][0], costs[1][1]), (costs[0][1], costs[1][0])
        total = min(map(sum, options))
        steps = [
            f"Giving {job} {number} to {agent} 1 costs ${format_sum(option)} = {sum(option)}$ in all."
            for number, option in enumerate(options, 1)
        ]
    else:
        steps = [
            rf"Keep numbers $u_i$ for {agent}s and $v_j$ for {job}s with $u_i + v_j \le c_{{ij}}$, the cost. Every "
            r"assignment costs at least $\sum u_i + \sum v_j$, so one that uses only pairs with equality is optimal.",
            f"Start from zeros and add one {agent} at a time, along the chain of reassignments with the least total "
            "slack $c_{ij} - u_i - v_j$. Then adjust the numbers to make that chain's slack 0 (the Hungarian method).",
        ]
        total, slacks = _solve_assignment(costs, agent, steps)
        if complexity >= 12:
            max_slack, count = _count_cheap_assignments(
                slacks, 2 * compute_state_budget(complexity), (agent, job), steps
            )
            max_cost, total = total + max_slack, count
            if count < complexity or is_too_long(steps):
                return None
    question = "[[least|minimum]] possible total cost"
    if max_cost:
        question = f"number of ways to do this at a total cost of at most {max_cost}"
    rows = ". ".join(f"{agent.title()} {number}: {', '.join(map(str, row))}" for number, row in enumerate(costs, 1))
    statement = (
        f"Each of {size} {agent}s must [[take|be given]] exactly one of {size} {job}s, with no {job} shared. The "
        f"costs of {job}s 1 to {size}, in order, are as follows. {rows}. [[Find|Determine]] the {question}."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={"costs": costs, "max_cost": max_cost},
    )


def _solve_assignment(costs: list[list[int]], agent: str, steps: list[str]) -> tuple[int, list[list[int]]]:
    """Return the least total cost, and the slack of every pair under an optimal dual solution."""
    size = len(costs)
    row_potentials, column_potentials = [0] * size, [0] * size
    owners: dict[int, int] = {}
    for new_row in range(size):
        paths: dict[int, tuple[int, list[Edge]]] = {}  # the slack and the (row, column) pairs, by column
        settled: dict[int, int] = {}
        row, slack, path = new_row, 0, []
        while row is not None:
            for column in range(size):
                candidate = slack + costs[row][column] - row_potentials[row] - column_potentials[column]
                if column not in paths or candidate < paths[column][0]:
                    paths[column] = candidate, [*path, (row, column)]
            column = min((column for column in paths if column not in settled), key=lambda column: paths[column][0])
            slack, path = paths[column]
            settled[column], row = slack, owners.get(column)
        row_potentials[new_row] = slack
        for column, distance in settled.items():
            if column in owners:
                row_potentials[owners[column]] += slack - distance
                column_potentials[column] -= slack - distance
        owners.update({column: row for row, column in path})
        chain = format_math_list(rf"{row + 1} \to {column + 1}" for row, column in path)
        steps.append(
            f"For {agent} {new_row + 1}, assign {chain}, with slack {slack}. Now "
            f"$u = {format_tuple(row_potentials[: new_row + 1])}$ and $v = {format_tuple(column_potentials)}$."
        )
    chosen = [costs[row][column] for column, row in sorted(owners.items(), key=lambda item: item[1])]
    steps.append(
        rf"The final assignment costs ${format_sum(chosen)} = {sum(chosen)}$, which equals $\sum u_i + \sum v_j$."
    )
    slacks = [
        [c - u - v for c, v in zip(row, column_potentials, strict=True)]
        for row, u in zip(costs, row_potentials, strict=True)
    ]
    return sum(chosen), slacks


def _count_cheap_assignments(
    slacks: list[list[int]], min_state_count: int, nouns: tuple[str, str], steps: list[str]
) -> tuple[int, int]:
    """Return the least slack limit whose table has `min_state_count` entries, and its number of assignments."""
    max_slack = 1
    while sum(map(len, layers := _tabulate_assignments(slacks, max_slack))) < min_state_count:
        max_slack += 1
    agent, job = nouns
    steps += [
        f"Any assignment costs this minimum plus its total slack, which must be at most {max_slack}. The slacks are "
        f"${format_matrix(slacks)}$.",
        f"Assign the {agent}s in order. Write [2,5]/3 for the {job}s 2 and 5 still free and the slack 3 so far, and "
        f"count the ways to reach it. Drop a case if the least remaining slacks of its free {job}s exceed the limit.",
    ]
    for number, layer in enumerate(layers, 1):
        table = format_table(layer, lambda state: f"{format_vector(column + 1 for column in state[0])}/{state[1]}")
        steps.append(f"After {agent} {number}: {table}.")
    steps.append(f"The last counts add up to {layers[-1].total()}.")
    return max_slack, layers[-1].total()


def _tabulate_assignments(slacks: list[list[int]], max_slack: int) -> list[Counter[tuple[tuple[int, ...], int]]]:
    """Return, after each row, the number of partial assignments by their free columns and total slack."""
    layers = [Counter({(tuple(range(len(slacks))), 0): 1})]
    for index, row in enumerate(slacks):
        minimums = [min(column[index + 1 :], default=0) for column in zip(*slacks, strict=True)]
        layers.append(layer := Counter())
        for (free, slack), count in layers[-2].items():
            allowance = max_slack - slack - sum(minimums[column] for column in free)
            for column in free:
                if row[column] - minimums[column] <= allowance:
                    layer[tuple(other for other in free if other != column), slack + row[column]] += count
    return layers[1:]


TASK = Task(
    name="assignment_cost",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("assignment_problem", "duality"),
    levels=(0.3, 3.6),
    generate=generate_instance,
    related=("project_selection",),
)

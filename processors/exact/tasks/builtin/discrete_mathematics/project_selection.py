"""The most profitable projects with shared purchases, or the number of profitable sets, by maximum flow."""

from collections import Counter
from itertools import product
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_list,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...mathematics.graphs import Edge
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import compute_state_budget, format_table, is_too_long
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    project_count, tool_count = 1 + (size * 4 + 4) // 5, 3 + size * 7 // 10
    prices = [rng.randint(2, 9 + 4 * size) for _ in range(tool_count)]
    requirements = [
        sorted(rng.sample(range(1, tool_count + 1), rng.randint(2, 2 + (size > 4)))) for _ in range(project_count)
    ]
    revenues = [rng.randint(4, 18 + 3 * size) for _ in requirements]
    project, tool = rng.choice((("project", "tool"), ("contract", "license"), ("experiment", "instrument")))
    steps = [
        f"Let each {project} pay part of its revenue toward {tool}s that it needs, with no {tool} paid more than its "
        f"price. The chosen {project}s' payments go to {tool}s that must be bought, so the profit is at most the "
        "total revenue that is left unspent."
    ]
    payments: Counter[Edge] = Counter()
    unspent, chosen = _maximize_payments(prices, requirements, revenues, payments, (project, tool), steps)
    if not chosen or (size >= 3 and len(chosen) == project_count):
        return None
    purchases = sorted({number for index in chosen for number in requirements[index]})
    income, expense = sum(revenues[index] for index in chosen), sum(prices[number - 1] for number in purchases)
    steps.append(
        f"No more can be paid. The unspent revenues are ${format_tuple(unspent)}$, so the profit is at most "
        f"{sum(unspent)}."
    )
    if size == 0:
        steps = [f"The {tool}s needed cost ${format_sum(prices[number - 1] for number in purchases)} = {expense}$."]
    steps.append(
        f"Taking {project}{'s' * (len(chosen) > 1)} {format_list(index + 1 for index in chosen)} with {tool}s "
        f"{format_list(purchases)} earns ${income} - {expense} = {income - expense}$."
    )
    answer, min_profit, question = sum(unspent), None, "its [[greatest|maximum]] possible profit"
    if complexity >= 12:
        max_loss, answer = _count_profitable_sets(prices, requirements, unspent, payments, complexity, steps)
        if (min_profit := sum(unspent) - max_loss) < 1 or answer < complexity // 2 or is_too_long(steps):
            return None
        question = (
            f"the number of sets for which its profit is at least {min_profit}, if it buys only the {tool}s needed"
        )
    offers = "; ".join(
        f"{revenue} with {format_list(tools)}" for revenue, tools in zip(revenues, requirements, strict=True)
    )
    listing = (
        f"The revenues of {project}s 1 to {project_count}, each with all the {tool}s that it needs, are: {offers}"
        if size
        else f"The only {project} pays {revenues[0]} and needs {tool}s {format_list(requirements[0])}"
    )
    statement = (
        f"{tool.title()}s 1 to {tool_count} cost {format_list(prices)}, respectively. Once bought, each serves any "
        f"number of {project}s. {listing}. A [[firm|company]] may take any set of {project}s, each at most once. "
        f"[[Find|Determine]] {question}."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=answer,
        steps=steps,
        parameters={"prices": prices, "requirements": requirements, "revenues": revenues, "min_profit": min_profit},
    )


def _maximize_payments(
    prices: list[int],
    requirements: list[list[int]],
    revenues: list[int],
    payments: Counter[Edge],
    nouns: tuple[str, str],
    steps: list[str],
) -> tuple[list[int], list[int]]:
    """Return the unspent revenues under a maximum flow, and the project indexes on the source side of a minimum cut.

    Fill `payments` with that flow, by project index and tool number.
    """
    unspent, unpaid = list(revenues), dict(enumerate(prices, 1))
    while True:
        # A path alternates between project indexes and tool numbers.
        paths = [[index] for index, revenue in enumerate(unspent) if revenue]
        reached = {path[0] for path in paths}
        for path in paths:
            if tool := next((tool for tool in requirements[path[-1]] if unpaid[tool]), None):
                break
            for tool, index in product(requirements[path[-1]], range(len(revenues))):
                if index not in reached and payments.get((index, tool)):
                    reached.add(index)
                    paths.append([*path, tool, index])
        else:
            return unspent, sorted(reached)
        increases = list(zip(path[::2], [*path[1::2], tool], strict=True))
        decreases = list(zip(path[2::2], path[1::2], strict=True))
        amount = min(unspent[path[0]], unpaid[tool], *(payments[edge] for edge in decreases))
        unspent[path[0]] -= amount
        unpaid[tool] -= amount
        payments.update(dict.fromkeys(increases, amount))
        payments.subtract(dict.fromkeys(decreases, amount))
        transfers = "".join(
            f", so {nouns[0]} {index + 1} moves that much to {nouns[1]} {target}" for index, target in increases[1:]
        )
        steps.append(f"{nouns[0].title()} {path[0] + 1} pays {amount} toward {nouns[1]} {increases[0][1]}{transfers}.")


def _count_profitable_sets(
    prices: list[int],
    requirements: list[list[int]],
    unspent: list[int],
    payments: Counter[Edge],
    complexity: int,
    steps: list[str],
) -> tuple[int, int]:
    """Return a limit on the shortfall from the maximum profit, and the number of project sets within it.

    The limit is raised until the case tree has as many nodes as the state budget of `complexity`.
    """
    initial_charges = [0, *prices]  # by tool number: what buying the tool adds to the shortfall
    for (_, tool), amount in payments.items():
        initial_charges[tool] -= amount

    def list_layers(max_loss: int) -> list[dict[str, int]]:
        cases, layers = [("", 0, frozenset[int](), initial_charges)], []
        for index, tools in enumerate(requirements):
            previous, cases = cases, []
            for word, loss, bought, charges in previous:
                if (taken := loss + sum(charges[tool] for tool in tools if tool not in bought)) <= max_loss:
                    cases.append((f"{word}Y", taken, bought.union(tools), charges))
                skipped = loss + unspent[index] + sum(payments[index, tool] for tool in tools if tool in bought)
                if skipped <= max_loss:
                    raised = list(charges)
                    for tool in tools:
                        raised[tool] += payments[index, tool]
                    cases.append((f"{word}N", skipped, bought, raised))
            layers.append({word: loss for word, loss, _, _ in cases})
        return layers

    max_loss = 1
    while sum(map(len, layers := list_layers(max_loss))) < compute_state_budget(complexity) * 3 // 2:
        max_loss += 1 + max_loss // 8
    steps += [
        "Any set falls short of this maximum by three nonnegative amounts: the unspent revenue of each offer left out, "
        "the unpaid price of each purchase, and each payment toward a purchase from an offer left out. The shortfall "
        f"may be at most {max_loss}.",
        f"The unpaid prices are ${format_tuple(initial_charges[1:])}$. Decide on the offers in order, with Y for taken "
        "and N for left out. The shortfall so far never falls, so list it only for the cases within the limit.",
        *(f"After offer {number}: {format_table(layer)}." for number, layer in enumerate(layers, 1)),
        f"The last list has {len(layers[-1])} cases.",
    ]
    return max_loss, len(layers[-1])


TASK = Task(
    name="project_selection",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("maximum_flow", "duality"),
    levels=(0.3, 3.8),
    generate=generate_instance,
    related=("precedence_scheduling",),
)

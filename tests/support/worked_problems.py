"""Seeds with worked solutions, and their hinted and composed children."""

from random import Random

from funicular.processors.exact.composition import compose_problems
from funicular.processors.exact.hints import write_hint
from funicular.schemas.problem import Agent, Problem


def create_worked_seed(number, **fields):
    """Return a two-step word problem with the answer `6 * number + 68`, which can be linked to any other one.

    Number 8 cannot follow another problem, since its 22 crates are the sum of its other givens.
    """
    count = number + 14
    statement = f"A farm has {count} crates with 6 melons in each crate. It sells 16 melons. How many melons are left?"
    solution = f"The farm has {count} * 6 = {count * 6} melons.\nIt keeps {count * 6} - 16 = {count * 6 - 16} melons."
    return Problem.create_seed(statement, str(count * 6 - 16), solution=solution, **fields).with_difficulty(0.5)


def create_hinted_row(parent, agent=Agent.REDUCE):
    return write_hint(agent, parent, Random(0))


def create_composed_row(parent, *components):
    """Return the row that results from composing `parent` with each of `components` in turn."""
    for component in components:
        parent = compose_problems(Agent.INCREASE, parent, [component], Random(0))
    return parent

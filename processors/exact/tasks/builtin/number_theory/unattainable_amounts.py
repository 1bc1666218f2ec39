"""The amounts that given denominations make in too few ways, by the least amounts in each residue class."""

from heapq import heappop, heappush
from math import gcd, isqrt
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_tuple, resolve_choices
from ...mathematics.arithmetic import format_mapping, format_total
from ...protocol import Instance, Task

_SETTINGS = (
    "A country has coins worth {values} cents, in unlimited supply. Call a positive integer $n$ unattainable if "
    "no collection of coins is worth exactly $n$ cents.",
    "A shop sells pencils only in full boxes of {values}. Call a positive integer $n$ unattainable if no order of "
    "boxes holds exactly $n$ pencils.",
    "In a game, the scoring plays are worth {values} points, and each may occur any number of times. Call a "
    "positive integer unattainable if it cannot be a total score.",
)


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = min(complexity, 10 + complexity // 2)
    modulus = rng.randint(2 + 2 * size, 7 + 3 * size)
    values = [modulus, *sorted(rng.sample(range(modulus + 1, 3 * modulus + 6), 1 + isqrt(complexity // 2)))]
    if gcd(*values[:2]) > 1:
        return None
    if complexity >= 10:
        return _generate_scarce_totals(values, 1 + (complexity + 10) // 20, rng)
    steps, minima = [], {index * values[1] % modulus: index * values[1] for index in range(modulus)}
    if complexity:
        steps.append(
            f"Adding {modulus} keeps a total attainable, so find the least attainable total in each residue class "
            f"modulo {modulus}. "
            f"With {values[1]} alone, these minima are the multiples of {values[1]} from 0 to "
            f"{(modulus - 1) * values[1]}."
        )
    for value in values[2:]:
        totals = _list_least_totals({residue: [total] for residue, total in minima.items()}, value, modulus, 1)
        updates = {residue: total for residue, (total,) in totals.items() if total < minima[residue]}
        minima |= updates
        if not updates:
            return None
        steps.append(
            f"Now allow {value}: add it to each minimum, and repeat while that lowers the minimum of another "
            f"class. The classes that change, with their new minima, are {format_mapping(updates)}."
        )
    asks_for_count = complexity > 3
    if asks_for_count:
        quotients = [minima[residue] // modulus for residue in range(1, modulus)]
        answer = sum(quotients)
        steps.append(
            rf"A class with minimum $w$ has $\lfloor w/{modulus} \rfloor$ unattainable members, all below $w$."
        )
        steps.append(f"The classes 1 to {modulus - 1} give ${format_total(quotients)}$.")
    else:
        answer = max(minima.values()) - modulus
        steps.append(
            f"The largest unattainable total is {modulus} less than the largest minimum: ${answer + modulus} - "
            f"{modulus} = {answer}$."
            if complexity
            else (
                rf"For coprime $a$ and $b$ the largest unattainable total is $ab - a - b$, here "
                rf"${modulus * values[1]} - {modulus} - {values[1]} = {answer}$."
            )
        )
    question = (
        "[[How many unattainable integers are there?|Find the number of unattainable integers.]]"
        if asks_for_count
        else "[[Find|Determine]] the largest unattainable integer."
    )
    statement = f"{rng.choice(_SETTINGS).format(values=format_list(values))} {resolve_choices(question, rng)}"
    return Instance(
        statement=statement, answer=answer, steps=steps, parameters={"values": values, "asks_for_count": asks_for_count}
    )


def _generate_scarce_totals(values: list[int], way_count: int, rng: Random) -> Instance:
    """Ask for the number of positive totals with fewer than `way_count` representations."""
    modulus = values[0]
    steps = [
        f"A representation of $n$ is a collection of the other values whose total is at most $n$ and congruent to it "
        f"modulo {modulus}. So keep the {way_count} least totals in each residue class, with multiplicity."
    ]
    totals = {0: [0]}
    for value in values[1:]:
        previous_totals, totals = totals, _list_least_totals(totals, value, modulus, way_count)
        updates = {key: format_tuple(row) for key, row in totals.items() if row != previous_totals.get(key)}
        steps.append(
            f"Allow {value}: add it to each total that is kept, in increasing order. "
            + (f"The classes that change become {format_mapping(updates)}." if updates else "No class changes.")
        )
    quotients = [totals[residue][-1] // modulus for residue in range(modulus)]
    steps += [
        rf"A class whose last total is $w$ has $\lfloor w/{modulus} \rfloor$ nonnegative members with too few "
        f"representations. The classes give ${format_total(quotients)}$.",
        f"This includes 0, which is not positive, so {sum(quotients) - 1} remain.",
    ]
    statement = resolve_choices(
        f"[[Coins|Stamps|Tokens]] worth {format_list(values)} cents are in unlimited supply. Two ways to pay an amount "
        "are the same if they use each value equally often. [[Find|Determine]] the number of positive integers $n$ "
        f"for which there are fewer than {way_count} ways, possibly none, to pay exactly $n$ cents.",
        rng,
    )
    parameters = {"values": values, "asks_for_count": True, "way_count": way_count}
    return Instance(statement=statement, answer=sum(quotients) - 1, steps=steps, parameters=parameters)


def _list_least_totals(totals: dict[int, list[int]], value: int, modulus: int, limit: int) -> dict[int, list[int]]:
    """Return the `limit` least sums in each residue class of one of `totals` and any number of copies of `value`."""
    heap = sorted(total for row in totals.values() for total in row)
    results: dict[int, list[int]] = {}
    while heap:
        total = heappop(heap)
        if len(row := results.setdefault(total % modulus, [])) < limit:
            row.append(total)
            heappush(heap, total + value)
    return results


TASK = Task(
    name="unattainable_amounts",
    subject=Subject.NUMBER_THEORY,
    skills=("frobenius_number", "residue_classes"),
    levels=(0.8, 4.8),
    generate=generate_instance,
)

"""Losing positions in sums of take-and-split games, by Sprague-Grundy values."""

from functools import reduce
from operator import xor
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_set, format_sum, resolve_choices
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    moves = sorted(rng.sample(range(1, 6 + size // 5), 2 + min(size // 12, 1)))
    can_split = size >= 4
    # Forbidding equal sides removes the mirror strategy, and with it the regularity of the values.
    needs_unequal_sides = complexity >= 12 or (can_split and rng.random() < 0.5)
    limit = rng.randint(5, 12) + size * 3 // 2 + complexity - size
    rows = sorted(rng.randint(2, max(5, limit // 3 if size < 6 else limit)) for _ in range(min(size, 1) + size // 6))
    steps = [
        "Give each position a Grundy value: the least nonnegative integer that is not the value of a position one "
        "move away. The player to move loses exactly when it is 0."
        + " The value of several rows is the XOR of their values."
        * bool(rows),
        f"A row of length less than {moves[0]} allows no move, and has the value 0.",
    ]
    if can_split:
        steps.append(r"A move leaves two rows of lengths $a, b \ge 0$, whose value is $g(a) \oplus g(b)$.")
    if needs_unequal_sides:
        steps.append("The case $a = b$ is allowed only when both are 0.")
    values = [0] * moves[0]
    for length in range(moves[0], limit + 1):
        remainders = [length - move for move in moves if move <= length]
        options = {
            values[left] ^ values[rest - left]
            for rest in remainders
            for left in range(rest // 2 + 1 if can_split else 1)
            if not (needs_unequal_sides and 0 < 2 * left == rest)
        }
        values.append(min(set(range(len(options) + 1)) - options))
        steps.append(
            f"Length {length} reaches the values ${format_set(sorted(options))}$, so $g({length}) = {values[-1]}$."
        )
    target = reduce(xor, (values[length] for length in rows), 0)
    lengths = [length for length in range(1, limit + 1) if values[length] == target]
    if len(lengths) < 2 + (size >= 3):
        return None
    if rows:
        steps.append(
            f"The fixed part has the value ${r' \oplus '.join(f'g({length})' for length in rows)} = {target}$."
        )
    steps.append(
        f"The second player wins when $g(n) = {target}$, and these $n$ add up to "
        f"${format_sum(lengths)} = {sum(lengths)}$."
    )
    token = rng.choice(("coin", "pin", "counter"))
    initial_rows = f"separate rows of {format_list([*rows, '$n$'])} {token}s" if rows else f"a row of $n$ {token}s"
    location = (
        "anywhere in one row; what remains on the two sides of the gap forms separate rows"
        if can_split
        else "the right end of one row"
    )
    location += ", and if there are two, their lengths must differ" * needs_unequal_sides
    statement = (
        f"A game starts with {initial_rows}. Two players [[alternate|take turns]]. A move removes exactly "
        f"{format_list(moves, 'or')} consecutive {token}s from {location}. A player who cannot move loses. "
        f"[[Find|Compute]] the sum of all $n$ from 1 to {limit} inclusive for which the second player can force a win."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=sum(lengths),
        steps=steps,
        parameters={
            "moves": moves,
            "can_split": can_split,
            "needs_unequal_sides": needs_unequal_sides,
            "rows": rows,
            "limit": limit,
        },
    )


TASK = Task(
    name="splitting_games",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("impartial_games", "sprague_grundy"),
    levels=(0.7, 5.0),
    generate=generate_instance,
    related=("hackenbush_trees",),
)

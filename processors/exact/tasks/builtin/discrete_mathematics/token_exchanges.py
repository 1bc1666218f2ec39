"""The least gain of one token type under reversible trades, by integer row reduction."""

from fractions import Fraction
from random import Random
from string import ascii_uppercase

from ......schemas.problem import Subject
from ...formatting import format_linear_combination, format_list, format_math_list, resolve_choices
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import is_too_long
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    letters = list(ascii_uppercase[: 2 + (size + 1) * 2 // 5 + (complexity - size) // 10])
    trades = []
    for _ in letters:
        trade = [0] * len(letters)
        for order, index in enumerate(rng.sample(range(len(letters)), min(len(letters), 3 + min(size // 8, 3)))):
            trade[index] = rng.randint(1, 5) * (-1) ** order
        trades.append(trade)
    steps = [
        "Write each trade as its net change, with a letter for one token of that type. The possible total changes are "
        f"the integer combinations of {format_math_list(_format_change(trade, letters) for trade in trades)}.",
        "Adding an integer multiple of one change to another keeps the same combinations. So run the Euclidean "
        "algorithm on one letter until just one change contains it. That change cannot be used, since the letter's "
        "count must stay the same.",
    ]
    rows = list(trades)
    for column in range(len(letters) - 1, 0, -1):
        active_rows = [row for row in rows if row[column]]
        if not active_rows:
            return None
        pivot, reduced_rows = _reduce_column(active_rows, column)
        rows = [row for row in rows if not row[column]] + reduced_rows
        remainder = (
            ", and turns the others that had it into "
            f"{format_math_list(_format_change(row, letters) for row in reduced_rows)}"
            if reduced_rows
            else ""
        )
        steps.append(f"For {letters[column]}, this sets aside ${_format_change(pivot, letters)}${remainder}.")
    if (gain := abs(rows[0][0])) < 2 or is_too_long(steps):
        return None
    steps.append(f"Only the multiples of ${_format_change(rows[0], letters)}$ remain, so the least gain is {gain}.")
    offers = "; ".join(
        " for ".join(
            _format_bundle([sign * count for count in trade], letters, is_compact=complexity >= 12) for sign in (-1, 1)
        )
        for trade in trades
    )
    statement = (
        f"A [[collector|trader|player]] has a vast supply of tokens of the types {format_list(letters)}, and never "
        f"runs short. These trades can be made any number of times, in either direction: {offers}. After some trades, "
        "the number of A tokens has grown by $k > 0$, and the number of each other type is as it was at the start. "
        "[[Find|Determine]] the [[least|smallest]] possible $k$."
    )
    return Instance(statement=resolve_choices(statement, rng), answer=gain, steps=steps, parameters={"trades": trades})


def _reduce_column(rows: list[list[int]], column: int) -> tuple[list[int], list[list[int]]]:
    """Return generators of the lattice of `rows`: one that is nonzero in `column`, and the rest, which are zero."""
    reduced_rows = []
    while len(rows) > 1:
        pivot, *others = sorted(rows, key=lambda row: abs(row[column]))
        rows = [pivot]
        for row in others:
            quotient = round(Fraction(row[column], pivot[column]))
            difference = [a - quotient * b for a, b in zip(row, pivot, strict=True)]
            (rows if difference[column] else reduced_rows).append(difference)
    return rows[0], reduced_rows


def _format_change(change: list[int], letters: list[str]) -> str:
    return format_linear_combination(zip(change, letters, strict=True))


def _format_bundle(counts: list[int], letters: list[str], *, is_compact: bool) -> str:
    """Return the positive `counts` as `2 A and 3 C`, or as `$2A+3C$` if `is_compact`."""
    terms = [(count, letter) for count, letter in zip(counts, letters, strict=True) if count > 0]
    if is_compact:
        return f"${format_linear_combination(terms).replace(' ', '')}$"
    return format_list(f"{count} {letter}" for count, letter in terms)


TASK = Task(
    name="token_exchanges",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("invariants", "integer_lattices"),
    levels=(0.6, 4.6),
    generate=generate_instance,
)

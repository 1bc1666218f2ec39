"""Assignments that avoid forbidden pairs, by rook polynomials and inclusion-exclusion."""

from collections import Counter
from math import factorial
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_list,
    format_polynomial,
    format_sum,
    resolve_choices,
)
from ...mathematics.polynomials import multiply_polynomials
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import SERIES_NOTATION, format_series_table, format_vector, is_too_long, sum_by_state
from ...protocol import Instance, Task

type Board = dict[int, list[int]]  # the forbidden columns of each row


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = 3 + min(complexity, 2 + taper_complexity(complexity) // 2) + rng.randint(0, 2)
    row_count = size if complexity >= 10 else min(size, 1 + complexity)
    rows, columns = rng.sample(range(1, size + 1), row_count), rng.sample(range(1, size + 1), size)
    boards: list[Board] = []
    if is_connected := complexity >= 10:
        # Each row draws from a sliding window of the columns, so the board does not split into independent blocks.
        width = 5 + complexity // 16
        windows = (columns[max(0, index - width // 2) : index + (width + 1) // 2] for index in range(size))
        boards.append({row: sorted(rng.sample(window, 3)) for row, window in zip(rows, windows, strict=True)})
    else:
        block_size = 2 + complexity // 5
        for start in range(0, row_count, block_size):
            block = columns[start : start + block_size]
            degrees = {row: rng.randint(1, 3) for row in sorted(rows[start : start + block_size])}
            boards.append({row: sorted(rng.sample(block, min(len(block), degree))) for row, degree in degrees.items()})
    forbidden = sorted(item for board in boards for item in board.items())
    person, item = rng.choice((("guest", "seat"), ("worker", "job"), ("student", "locker"), ("driver", "car")))
    steps = _explain_single_row(size, forbidden[0], person, item) if row_count == 1 else []
    polynomial = [1]
    if row_count > 1:
        steps.append(
            f"Let $r_k$ count the ways to choose $k$ forbidden pairs with no {person} or {item} repeated. Each choice "
            rf"extends to $({size} - k)!$ assignments, so inclusion-exclusion gives $\sum (-1)^k r_k ({size} - k)!$. "
            rf"The rook polynomial $\sum r_k x^k$ multiplies over groups of {person}s that share no forbidden {item}."
        )
    if is_connected:
        polynomial = _sweep_board(boards.pop(), person, item, steps)
    for board in boards:
        factor = _count_rook_placements(list(board.values()))
        polynomial = multiply_polynomials(polynomial, factor)
        if row_count > 1:
            steps.append(_explain_board(board, factor, person, item))
            if board is not boards[0]:
                steps.append(f"The product so far is ${format_polynomial(polynomial)}$.")
    terms = [((-1) ** k * count, size - k) for k, count in enumerate(polynomial)]
    total = sum(count * factorial(free_count) for count, free_count in terms)
    if total == 0 or is_too_long(steps):
        return None
    steps.append(f"The count is ${format_sum(rf'{count} \cdot {n}!' for count, n in terms if count)} = {total}$.")
    rules = " ".join(
        f"{person.title()} {row} cannot have {item} {format_list(cells, 'or')}." for row, cells in forbidden
    )
    statement = (
        f"{person.title()}s 1 to {size} are [[assigned|given]] {item}s 1 to {size}, one each, with no {item} shared. "
        f"{rules} [[How many assignments are possible?|Find the number of possible assignments.]]"
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={"size": size, "forbidden": forbidden},
    )


def _count_rook_placements(rows: list[list[int]]) -> list[int]:
    placements: list[tuple[int, ...]] = [()]
    for row in rows:
        placements += [(*used, column) for used in placements for column in row if column not in used]
    counts = Counter(map(len, placements))
    return [counts[rook_count] for rook_count in range(len(rows) + 1)]


def _explain_single_row(size: int, rule: tuple[int, list[int]], person: str, item: str) -> list[str]:
    return [
        f"Without the restriction there are ${size}!$ assignments. Giving {person} {rule[0]} one particular forbidden "
        f"{item} leaves ${size - 1}!$ assignments, which must be subtracted."
    ]


def _explain_board(board: Board, polynomial: list[int], person: str, item: str) -> str:
    (first_row, columns), *other_rows = board.items()
    if not other_rows:
        return f"{person.title()} {first_row} alone has the polynomial ${format_polynomial(polynomial)}$."
    minors = [
        format_polynomial(_count_rook_placements([[cell for cell in row if cell != column] for _, row in other_rows]))
        for column in (0, *columns)
    ]
    return (
        f"Among {person}s {format_list(board)}, {person} {first_row} is either unused or paired with {item} "
        f"{format_list(columns, 'or')}. Counting the others' choices in each case gives "
        f"${' + '.join([f'({minors[0]})', *(f'x({minor})' for minor in minors[1:])])} = "
        f"{format_polynomial(polynomial)}$."
    )


def _sweep_board(board: Board, person: str, item: str, steps: list[str]) -> list[int]:
    """Return the rook polynomial of `board`, by a dynamic program over its rows in their order."""
    steps.append(
        f"Take the {person}s in an order that keeps those with a common forbidden {item} close. Each adds one "
        f"forbidden pair or none. Count the choices by $k$ and by the used {item}s that are also forbidden to a later "
        f"{person}. {SERIES_NOTATION}"
    )
    last_rows = {column: row for row, columns in board.items() for column in columns}
    counts: Counter[tuple[frozenset[int], int]] = Counter({(frozenset(), 0): 1})
    for row, columns in board.items():
        finished = {column for column in columns if last_rows[column] == row}
        counts = sum_by_state(
            ((used.union(choice) - finished, rook_count + len(choice)), count)
            for (used, rook_count), count in counts.items()
            for choice in ([], *([column] for column in columns if column not in used))
        )
        steps.append(f"After {person} {row}: {format_series_table(counts, lambda used: format_vector(sorted(used)))}.")
    return [count for _, count in sorted(counts.items())]


TASK = Task(
    name="forbidden_permutations",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("rook_polynomials", "inclusion_exclusion"),
    levels=(0.5, 3.8),
    generate=generate_instance,
    related=("permutation_powers",),
)

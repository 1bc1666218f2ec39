"""Sizing, evaluation and formatting of dynamic programs whose tables appear in a worked solution."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from .....schemas.text import MAX_SOLUTION_CHARS
from ..formatting import format_tuple

type Vector = tuple[int, ...]

SERIES_NOTATION = "An entry such as “2+(5, 7)” lists counts in order from the value 2: 5 for 2, and 7 for 3."

_CLOSING_CHARS = 2000  # reserved for the line breaks and the closing steps


def compute_state_budget(complexity: int) -> int:
    """Return the target number of table rows: 62 at complexity 12, 450 at 50 and 1,400 at 100."""
    return 4 * complexity + complexity**2 // 10


def is_near_budget(state_count: int, complexity: int) -> bool:
    """Return whether `state_count` is from two thirds of the state budget of `complexity` to twice that budget."""
    budget = compute_state_budget(complexity)
    return 2 * budget // 3 <= state_count <= 2 * budget


def is_too_long(steps: Sequence[str]) -> bool:
    """Return whether a solution with `steps` could exceed `MAX_SOLUTION_CHARS`."""
    return sum(map(len, steps)) + len(steps) > MAX_SOLUTION_CHARS - _CLOSING_CHARS


def sum_by_state[State](terms: Iterable[tuple[State, int]]) -> Counter[State]:
    """Return the total count of each state in the (state, count) `terms`."""
    totals: Counter[State] = Counter()
    for state, count in terms:
        totals[state] += count
    return totals


def count_lattice_walks(
    dimension: int, can_advance: Callable[[Vector, int], bool], max_state_count: int
) -> list[Counter[Vector]] | None:
    """Return, for each length from 1, the number of walks from the origin to each vector.

    A step adds 1 to a coordinate `index` for which `can_advance(vector, index)` holds. Return None if there are over
    `max_state_count` reachable vectors.
    """
    layers, layer = [], Counter({(0,) * dimension: 1})
    while layer := sum_by_state(
        ((*vector[:index], vector[index] + 1, *vector[index + 1 :]), count)
        for vector, count in layer.items()
        for index in range(dimension)
        if can_advance(vector, index)
    ):
        layers.append(layer)
        if sum(map(len, layers)) > max_state_count:
            return None
    return layers


def explain_layers(layers: Sequence[Mapping[Vector, int]], noun: str) -> list[str]:
    """Return one step with the table of each of `layers`, which are numbered from 1 after `noun`."""
    return [f"After {noun} {number}: {format_table(layer, format_vector)}." for number, layer in enumerate(layers, 1)]


def format_vector(vector: Iterable[int]) -> str:
    """Return `[0,3,1]`."""
    return f"[{','.join(map(str, vector))}]"


def format_table[State](values: Mapping[State, object], format_state: Callable[[State], str] = str) -> str:
    """Return `a: 3; b: 5`, sorted by the formatted state."""
    return "; ".join(sorted(f"{format_state(state)}: {value}" for state, value in values.items())) or "none"


def format_series_table[State](
    counts: Mapping[tuple[State, int], int], format_state: Callable[[State], str] = str
) -> str:
    """Return `a: 2+(5, 7)` for `{("a", 2): 5, ("a", 3): 7}`, in the notation that `SERIES_NOTATION` explains."""
    rows: dict[State, Counter[int]] = defaultdict(Counter)
    for (state, value), count in counts.items():
        rows[state][value] = count
    series = {
        state: f"{min(row)}+{format_tuple(row[value] for value in range(min(row), max(row) + 1))}"
        for state, row in rows.items()
    }
    return format_table(series, format_state)
